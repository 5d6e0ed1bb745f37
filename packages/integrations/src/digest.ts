import { canonical, type Json } from "@annalist/core";

/** SHA-256, in hexadecimal. It uses Web Crypto, so that a remote space needs nothing of Node. */
export async function digest(...parts: Json[]): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(canonical(parts)));
  return Array.from(new Uint8Array(hash), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
