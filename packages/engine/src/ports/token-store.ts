import type { Grant } from "@annalist/core";

export interface TokenRecord extends Grant {
  createdAt: string;
  revokedAt?: string;
}

/** Access tokens, found by their hash. */
export interface TokenStore {
  /** Returns false if the name is, or ever was, taken. */
  add(hash: string, record: TokenRecord): Promise<boolean>;
  find(hash: string): Promise<TokenRecord | undefined>;
  /** By name. */
  list(): Promise<TokenRecord[]>;
  /** A second revocation keeps the time of the first. */
  revoke(name: string, at: string): Promise<TokenRecord | undefined>;
}
