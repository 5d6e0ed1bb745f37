import { hash, randomBytes } from "node:crypto";
import { AnnalistError, type Grant, grant as grantSchema, iso, parse, quote } from "@annalist/core";
import type { Ports, TokenRecord } from "./ports/index.ts";

/** Bearer tokens. A token is 256 random bits, so one plain hash is enough to keep it from the store. */
export class Tokens {
  readonly #ports: Pick<Ports, "tokens" | "clock">;

  constructor(ports: Pick<Ports, "tokens" | "clock">) {
    this.#ports = ports;
  }

  /** The only time that the token itself is seen. A name is never used twice, since events carry it for good. */
  async create(given: Omit<Grant, "name"> & { name?: string }): Promise<TokenRecord & { token: string }> {
    const grant = parse(grantSchema, { ...given, name: given.name ?? `token-${randomBytes(4).toString("hex")}` });
    const token = `annalist_${randomBytes(32).toString("base64url")}`;
    const record = { ...grant, createdAt: iso(this.#ports.clock()) };
    if (await this.#ports.tokens.add(hash("sha256", token), record)) return { token, ...record };
    throw new AnnalistError(
      "conflict",
      `name: ${grant.name} is taken; a token's name cannot be reused, even after it is revoked`,
    );
  }

  list(): Promise<TokenRecord[]> {
    return this.#ports.tokens.list();
  }

  async revoke(name: string): Promise<TokenRecord> {
    const record = await this.#ports.tokens.revoke(name, iso(this.#ports.clock()));
    if (!record) throw new AnnalistError("not_found", `no token is named ${quote(name)}`);
    return record;
  }

  /** Asks the store each time, so that a revocation from any process holds at once. */
  async authenticate(token: string | undefined): Promise<Grant> {
    if (!token) throw new AnnalistError("unauthorized", "send a token, as `Authorization: Bearer TOKEN`");
    const record = await this.#ports.tokens.find(hash("sha256", token));
    if (!record || record.revokedAt) throw new AnnalistError("unauthorized", "the token is unknown or revoked");
    return record;
  }
}
