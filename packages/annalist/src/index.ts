// The public surface. What is exported here is kept working in every later release.

export type {
  Change,
  Degraded,
  Erasure,
  ErrorCode,
  EventsOptions,
  ExportOptions,
  Hit,
  Imported,
  ImportOptions,
  Json,
  Kind,
  Memory,
  MemoryEvent,
  MemoryInput,
  MessageInput,
  PatchInput,
  Snapshot,
  Space,
  Status,
  Subject,
  Verification,
  Verifications,
  Written,
} from "@annalist/core";
export { AnnalistError, limits } from "@annalist/core";
export type { Embedder, Progress, Reranker } from "@annalist/engine";
export { type Source, verifyArchive } from "@annalist/transfer";
export type { MemoryStore } from "./memory-store.ts";
export { openMemory } from "./open-memory.ts";
export type { EmbedderOption, MemoryOptions } from "./options.ts";
