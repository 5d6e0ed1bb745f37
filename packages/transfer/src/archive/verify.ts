import { type KeysOptions, keysInput, parse, type Verifications } from "@annalist/core";
import { chunksOf, type Source } from "../bytes.ts";
import { unwrap } from "../envelope.ts";
import { readArchive } from "./read.ts";

export async function verifyArchive(source: Source, options: KeysOptions): Promise<Verifications> {
  const events = readArchive((await unwrap(chunksOf(source), parse(keysInput, options))).all);
  for (;;) {
    const { done, value } = await events.next();
    if (done) return { ok: true, spaces: value };
  }
}
