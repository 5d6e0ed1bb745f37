import { connect, type Grant, type RemoteStore } from "@annalist/client";

export interface Session {
  store: RemoteStore;
  grant: Grant;
}

const TOKEN = "annalist-token";

export function savedToken(): string | null {
  return sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);
}

/** Keeps the token for this tab, or if `stay` is set, for this browser. */
export async function signIn(token: string, stay = false): Promise<Session> {
  // Relative to the page, so that a proxy may serve both under a path.
  const store = connect({ url: new URL(".", location.href).href, token, retries: 1 });
  const grant = await store.whoami();
  (stay ? localStorage : sessionStorage).setItem(TOKEN, token);
  return { store, grant };
}

export function forgetToken(): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(TOKEN);
}
