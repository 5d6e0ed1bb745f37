import { connect, type Grant, type RemoteStore } from "@annalist/client";

export interface Session {
  store: RemoteStore;
  grant: Grant;
  token: string;
}

const TOKEN = "annalist-token";

export async function signIn(token: string): Promise<Session> {
  // Relative to the page, so that a proxy may serve both under a path.
  const store = connect({ url: new URL(".", location.href).href, token, retries: 1 });
  return { store, token, grant: await store.whoami() };
}

export function savedToken(): string | null {
  return sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);
}

/** Keeps the token for this tab, or if `stay` is set, for every tab of this browser. */
export function saveToken(token: string, stay: boolean): void {
  sessionStorage.removeItem(TOKEN);
  (stay ? localStorage : sessionStorage).setItem(TOKEN, token);
}

export function forgetToken(token: string): void {
  for (const storage of [sessionStorage, localStorage]) if (storage.getItem(TOKEN) === token) storage.removeItem(TOKEN);
}
