import { messageOf } from "@annalist/core";
import type { Dispatcher } from "undici";

// What Node's own `fetch` cannot do. undici is slow to load, so it is used only for that.

const PROXY_VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];

/** Node's `fetch` ignores the proxy variables. Without them it is used, so a program's own dispatcher applies. */
export async function proxiedFetch(url: string, init: RequestInit): Promise<Response> {
  if (!PROXY_VARIABLES.some((name) => process.env[name])) return fetch(url, init);
  const undici = await import("undici");
  const dispatcher = new undici.EnvHttpProxyAgent();
  return undici.fetch(url, { ...(init as object), dispatcher }) as Promise<unknown> as Promise<Response>;
}

/** Waits for as long as the signal allows. It goes through the program's own dispatcher, so a proxy still applies. */
export async function untimedFetch(url: string, init: RequestInit): Promise<Response> {
  const undici = await import("undici");
  const dispatcher = {
    dispatch: (...[options, handler]: Parameters<Dispatcher["dispatch"]>) =>
      undici.getGlobalDispatcher().dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler),
  } as Dispatcher;
  return undici.fetch(url, { ...(init as object), dispatcher }) as Promise<unknown> as Promise<Response>;
}

/** Why a request failed. `fetch` says that only in the innermost cause. */
export function reasonOf(error: unknown): string {
  return error instanceof Error && error.cause ? reasonOf(error.cause) : messageOf(error);
}
