// What the other packages use of core. Its folders import one another as .dependency-cruiser.cjs allows.

export * from "./api/custom-projection.ts";
export { type Declaration, isWrite, type WriteOptions } from "./api/declaration.ts";
export * from "./api/http.ts";
export * from "./api/kafka.ts";
export * from "./api/operations.ts";
export type {
  Change,
  Damaged,
  Degraded,
  Erasure,
  ErasurePreview,
  Hit,
  Imported,
  Status,
  Verification,
  Verifications,
  Written,
} from "./api/results.ts";
export * as results from "./api/results.ts";
export * from "./api/space.ts";
export * from "./api/store.ts";
export * from "./api/tokens.ts";
export * from "./api/transfer.ts";
export * from "./decide/decide.ts";
export * from "./decide/decision.ts";
export * from "./decide/lineage.ts";
export * from "./decide/needs.ts";
export * from "./decide/remember.ts";
export * from "./decide/state.ts";
export * from "./decide/step.ts";
export * from "./model/attestation.ts";
export * from "./model/chat-shapes.ts";
export * from "./model/collections.ts";
export * from "./model/errors.ts";
export * from "./model/event.ts";
export * from "./model/fields.ts";
export * from "./model/job-tag.ts";
export * from "./model/json.ts";
export * from "./model/labels.ts";
export * from "./model/limits.ts";
export * from "./model/markup.ts";
export * from "./model/memory.ts";
export * from "./model/message.ts";
export * from "./model/reasoning.ts";
export * from "./model/time.ts";
export * from "./model/version.ts";
export * from "./model/zone.ts";
export * from "./policy/grant.ts";
export * from "./policy/retention.ts";
export * from "./policy/secrets.ts";
export * from "./policy/similarity.ts";
export * from "./recall/candidates.ts";
export * from "./recall/event-filter.ts";
export * from "./recall/filter.ts";
export * from "./recall/long-query.ts";
export * from "./recall/pack.ts";
export * from "./recall/profile.ts";
export * from "./recall/prompt.ts";
export * from "./recall/query.ts";
export * from "./recall/rank.ts";
export * from "./recall/weights.ts";
export * from "./text/entities.ts";
export * from "./text/excerpts.ts";
export * from "./text/mentions.ts";
export * from "./text/passages.ts";
export * from "./text/sentences.ts";
export * from "./text/terms.ts";
export * from "./text/words.ts";
export * from "./tools/tools.ts";
