import type { Token } from "@annalist/core";

/** Its `revokedAt` is set only if it was itself revoked, and not if its creator was. */
export type TokenRecord = Token;

/** Access tokens, found by their hash. */
export interface TokenStore {
  /** Returns false if the name is, or ever was, taken. */
  add(hash: string, record: TokenRecord): Promise<boolean>;
  find(hash: string): Promise<TokenRecord | undefined>;
  /** Those of these that exist, by name. */
  named(names: string[]): Promise<TokenRecord[]>;
  /** By name. */
  list(): Promise<TokenRecord[]>;
  /** A second revocation keeps the time of the first. */
  revoke(name: string, at: string): Promise<TokenRecord | undefined>;
}
