import { AnnalistError } from "@annalist/core";
import { proxiedFetch, reasonOf } from "../fetch.ts";

const MAX_REDIRECTS = 5;

/** What the hub says of a large file without sending it. */
interface FileInfo {
  commit: string;
  sha256: string;
  bytes: number;
}

/** Hugging Face, or a mirror of it. A path has the form `org/name/resolve/revision/file`. */
export class Hub {
  readonly address: string;
  readonly #token?: string;

  constructor(address: string, token?: string) {
    this.address = address.replace(/\/$/, "");
    this.#token = token;
  }

  /** A file's content, if it exists. `fetch` drops the token at a redirect to another origin. */
  async get(path: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array> | undefined> {
    const response = await this.#request(`${this.address}/${path}`, { signal });
    // This locks the body. `fetch` empties one that is not locked when its response is garbage collected.
    return response?.body?.values();
  }

  /** The hub describes a large file in its redirect to the host that stores it, so that one is not followed. */
  async describe(path: string, signal: AbortSignal): Promise<FileInfo | undefined> {
    let url = new URL(`${this.address}/${path}`);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const headers = (await this.#request(url.href, { method: "HEAD", redirect: "manual", signal }))?.headers;
      if (!headers) return undefined;
      const commit = headers.get("x-repo-commit")?.match(/^[\da-f]{40}$/)?.[0];
      const sha256 = (headers.get("x-linked-etag") ?? headers.get("etag"))?.match(/\b[\da-f]{64}\b/)?.[0];
      const bytes = Number(headers.get("x-linked-size") ?? headers.get("content-length"));
      if (commit && sha256) return { commit, sha256, bytes };
      // A repository that was renamed redirects within the hub.
      const next = new URL(headers.get("location") ?? url, url);
      if (next.href === url.href || next.origin !== url.origin) break;
      url = next;
    }
    throw new AnnalistError("unavailable", `${url} did not answer with a commit and a checksum, as a model hub does`);
  }

  async #request(url: string, init: RequestInit): Promise<Response | undefined> {
    // The error of `fetch` would quote the token.
    if (/[^!-~]/.test(this.#token ?? "")) {
      throw new AnnalistError("invalid", "HF_TOKEN must be printable ASCII with no spaces");
    }
    const headers = { "accept-encoding": "identity", ...(this.#token && { authorization: `Bearer ${this.#token}` }) };
    const response = await proxiedFetch(url, { ...init, headers }).catch((error: Error) => {
      throw new AnnalistError("unavailable", `${url} cannot be reached: ${reasonOf(error)}`);
    });
    if (response.status < 400) return response;
    await response.body?.cancel();
    if (response.status === 404) return undefined;
    const answered = `${url} answered ${response.status}`;
    if (response.status !== 401 && response.status !== 403) throw new AnnalistError("unavailable", answered);
    const remedy = this.#token ? "that HF_TOKEN may read it" : "set HF_TOKEN if it is private or gated";
    throw new AnnalistError("invalid", `${answered}; check the model's name, and ${remedy}`);
  }
}
