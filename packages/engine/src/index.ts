export { eventAt, readPages } from "./chain.ts";
export { Engine } from "./engine.ts";
export * from "./ports.ts";
export { Lanes } from "./project/lanes.ts";
export { type Reader, snapshotOf } from "./read/snapshot.ts";
export { Verifier } from "./read/verify.ts";
export { Keyring, openEvents, seal } from "./seal.ts";
export { Tokens } from "./tokens.ts";
export { appendEvents } from "./write/append.ts";
