import { connect, type Grant, type RemoteStore } from "@annalist/client";

export interface Session {
  store: RemoteStore;
  grant: Grant;
  token: string;
  /** Where the log ended at signing in. */
  position: string;
}

const TOKEN = "annalist-token";

export async function signIn(token: string): Promise<Session> {
  // Relative to the page, so that a proxy may serve both under a path.
  const store = connect({ url: new URL(".", location.href).href, token, retries: 1 });
  const [grant, { position }] = await Promise.all([store.whoami(), store.news()]);
  return { store, token, grant, position };
}

export function savedToken(): string | null {
  return sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);
}

/** Keeps the token for this tab, or if `stay` is set, for every tab of this browser. */
export function saveToken(token: string, stay: boolean): void {
  sessionStorage.removeItem(TOKEN);
  (stay ? localStorage : sessionStorage).setItem(TOKEN, token);
}

/** The tab keeps an empty token, so that it does not fall back on one that another tab has saved. */
export function forgetToken(token: string): void {
  sessionStorage.setItem(TOKEN, "");
  if (localStorage.getItem(TOKEN) === token) localStorage.removeItem(TOKEN);
}
