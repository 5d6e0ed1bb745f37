// What the other packages use of core. Its rooms import one another as .dependency-cruiser.cjs allows.

export type { Commit, CustomProjection } from "./api/custom-projection.ts";
export { type Declaration, isWrite, type WriteOptions } from "./api/declaration.ts";
export { HEARTBEAT_MS, HTTP_STATUS, type Problem, pathOf, problem, SECRET_HEADERS } from "./api/http.ts";
export { type CommandName, type CommandOutcome, namespace, parseCommand, topicName } from "./api/kafka.ts";
export {
  type EventsOptions,
  eventsInput,
  type Input,
  type Operations,
  type Output,
  operations,
  type Request,
  type StoreEvent,
  type StoreEventsOptions,
  type StoreInput,
  type StoreOperations,
  type StoreOutput,
  type StoreRequest,
  storeEventsInput,
  storeOperations,
} from "./api/operations.ts";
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
export { type Backend, Space, type Subject } from "./api/space.ts";
export { Store } from "./api/store.ts";
export type { Token } from "./api/tokens.ts";
export {
  attestationInput,
  type Backup,
  type BackupOptions,
  backupInput,
  type Envelope,
  type ExportOptions,
  type ExportRequest,
  exportInput,
  type ImportOptions,
  type ImportRequest,
  importInput,
  isEncrypted,
  type Keys,
  keysInput,
} from "./api/transfer.ts";
export { decide } from "./decide/decide.ts";
export { isReceipt } from "./decide/decision.ts";
export { originalOf } from "./decide/lineage.ts";
export { needsOf, sharesState, subjectsChangedBy } from "./decide/needs.ts";
export { endOf, resumedContent } from "./decide/remember.ts";
export { type Need, State } from "./decide/state.ts";
export { checkRevision, checkVersion, type Step, targetsOf } from "./decide/step.ts";
export { type AttestedHead, attestedHeads } from "./model/attestation.ts";
export { ROLE_OF_TYPE, wordsIn } from "./model/chat-shapes.ts";
export { addToGroup, highest, inRuns, splitRuns } from "./model/collections.ts";
export {
  AnnalistError,
  checkCommandSize,
  type ErrorCode,
  isUnavailable,
  messageOf,
  parse,
  quote,
  unreadable,
} from "./model/errors.ts";
export {
  type ClearEvent,
  type Decision,
  EVENT_FORMAT,
  type EventData,
  effectsOf,
  erasedCount,
  event,
  eventType,
  isKnownEvent,
  type MemoryEvent,
  type Payload,
  purgedBy,
  type Trace,
} from "./model/event.ts";
export { callback, compact, fraction, hash, isWithin, name, revision, spaceName } from "./model/fields.ts";
export { isSummary, jobTagOf } from "./model/job-tag.ts";
export {
  byteLength,
  canonical,
  footprintOf,
  isPlainObject,
  type Json,
  type JsonObject,
  jsonObject,
  tryJson,
} from "./model/json.ts";
export { label, labelsOf, statusLabelOf } from "./model/labels.ts";
export { limits } from "./model/limits.ts";
export { speechIn, withoutMarkup, withoutWidgets } from "./model/markup.ts";
export {
  type Content,
  type Draft,
  draft,
  isAssistantRole,
  isPrompt,
  isPromptRole,
  isToolRole,
  isUntrusted,
  type Kind,
  kind,
  type Memory,
  type MemoryInput,
  type MemoryState,
  memory,
  type Patch,
  type PatchInput,
} from "./model/memory.ts";
export {
  type ChatMessageInput,
  type MessageInput,
  message,
  NO_TEXT,
  pieces,
  turnsOf,
} from "./model/message.ts";
export { withoutReasoning } from "./model/reasoning.ts";
export {
  ALWAYS,
  DAY,
  end,
  instant,
  iso,
  millis,
  NEVER,
  offsetOf,
  type Point,
  revisionIn,
  type Snapshot,
  snapshot,
  time,
} from "./model/time.ts";
export {
  evolve,
  hasCome,
  isVisible,
  type LogPosition,
  type Moment,
  momentOf,
  present,
  type Span,
  showsEarly,
  spanOf,
  stateOf,
  type Version,
} from "./model/version.ts";
export { dayOf, endOfDay, fromLocal, inZone, isDate, isoIn, startOfDay, timeZone } from "./model/zone.ts";
export {
  authorize,
  authorizeScope,
  covers,
  coversPrefix,
  coversScope,
  type Grant,
  grant,
  hasRole,
  type Role,
  tokenName,
} from "./policy/grant.ts";
export { isShortExchange, lineUp, type Said } from "./policy/line-up.ts";
export { type Heard, passesOnUntrusted } from "./policy/reply-trust.ts";
export { meets, type RetentionRule, type Rule, retentionRules } from "./policy/retention.ts";
export { type Place, type Screened, type Secret, type Secrets, screen } from "./policy/secrets.ts";
export { type Proposal, propose } from "./policy/similarity.ts";
export {
  bm25,
  type Candidate,
  candidateOf,
  datedScore,
  dot,
  type Entry,
  embeddedPassagesOf,
  embeddedTextOf,
  entryOf,
  normOf,
  quantize,
  type Scope,
  type Search,
  type SearchResult,
  type Statistics,
} from "./recall/candidates.ts";
export { type EventFilter, eventMatcher } from "./recall/event-filter.ts";
export { type Filter, matcher } from "./recall/filter.ts";
export { mergeParts, partsOf } from "./recall/long-query.ts";
export { type Offer, pack } from "./recall/pack.ts";
export { isFact, isStandingInstruction, isSummaryKey, priorityOf, summaryKey } from "./recall/profile.ts";
export { profileLine } from "./recall/prompt.ts";
export { closeness, parseQuery } from "./recall/query.ts";
export { calibrate, type Links, RANKING_VERSION, type Ranked, rank, type SpaceCandidates } from "./recall/rank.ts";
export { weightsFor } from "./recall/weights.ts";
export { entityOf, spellingOf, spellingsIn } from "./text/entities.ts";
export { clip, excerpt, linesOf } from "./text/excerpts.ts";
export { mentionOf } from "./text/mentions.ts";
export { passagesOf, withEllipses } from "./text/passages.ts";
export { isQuestion, sentencesOf } from "./text/sentences.ts";
export { stemsOf, termsOf } from "./text/terms.ts";
export { normalized } from "./text/words.ts";
export { TOOL_INSTRUCTIONS, type Tool, toolsFor } from "./tools/tools.ts";
