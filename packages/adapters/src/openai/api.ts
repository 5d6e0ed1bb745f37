/** Where an OpenAI-compatible server is, and which of its models to use. */
export interface Api {
  /** The API's base, such as `https://api.openai.com/v1`. */
  url: string;
  model: string;
  apiKey?: string;
}

/** The statuses that blame a request rather than the endpoint. */
export const BAD_INPUT = new Set([400, 413, 422]);

interface Route {
  post(
    body: object,
    signal: AbortSignal,
    send?: (address: URL, init: RequestInit) => Promise<Response>,
  ): Promise<Response>;
  /** A message about the server. Leave the response's body out: servers quote the input there, and messages end up in logs. */
  say(what: string): string;
}

/** One path of the API. `name` is what messages call it. */
export function route({ url, model, apiKey }: Api, path: string, name: string): Route {
  const address = new URL(url);
  address.pathname = `${address.pathname.replace(/\/$/, "")}/${path}`;
  const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  return {
    post: (body, signal, send = fetch) =>
      send(address, { method: "POST", headers, body: JSON.stringify({ model, ...body }), signal }),
    say: (what) => `${name} at ${address.origin} ${what}`,
  };
}

/** How long a server asks to be left alone. It may give seconds, or a date. */
export function retryAfterMs({ headers }: Response): number | undefined {
  const given = headers.get("retry-after") ?? "";
  const ms = /^[\d.]+$/.test(given) ? 1_000 * Number(given) : Date.parse(given) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}
