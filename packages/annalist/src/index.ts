// The public surface. What is exported here is kept working in every later release.

export type { Backup, BackupOptions } from "@annalist/core";
export { AnnalistError, limits } from "@annalist/core";
export type * from "@annalist/core/public";
export type { ChatMessage, Embedder, LanguageModel, Progress, Purpose, Reranker } from "@annalist/engine";
export { type Source, type VerifyArchiveOptions, verifyArchive } from "@annalist/transfer";
export type { MemoryStore } from "./memory-store.ts";
export type { EmbedderOption, RerankerOption } from "./model-options.ts";
export { openMemory } from "./open-memory.ts";
export type { MemoryOptions } from "./options.ts";
