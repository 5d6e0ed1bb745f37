// All that a feature may use of the kernel.

export { Deadline } from "./async/deadline.ts";
export { FairQueue } from "./async/fair-queue.ts";
export { counted } from "./async/progress.ts";
export { pauseAfter } from "./async/retry.ts";
export { yieldIfDue } from "./async/time-slice.ts";
export type { Context, Handler, Handlers, StoreHandler, StoreHandlers } from "./context.ts";
export { Chain, damaged, stopsSpace, UnknownEvent } from "./log/chain.ts";
export { digestOf } from "./log/hashes.ts";
export { timeOf } from "./log/present.ts";
export { newId, random } from "./log/random.ts";
export {
  chainPositionAt,
  eventAt,
  eventsAt,
  lastWhere,
  type OpenedEvent,
  readClear,
  readCommits,
  readEvents,
  readHead,
} from "./log/read.ts";
export { seal, unseal } from "./log/seal.ts";
export { isPseudonym, NameMoved, Stream, storedFormOf } from "./log/stream.ts";
export * from "./ports/index.ts";
export { erasedAmong, type LostKeys, purgesOf } from "./projections/lost-keys.ts";
export { checkStillLogged, type Projection } from "./projections/projection.ts";
export { eraseName, vacate } from "./projections/pseudonyms.ts";
export { AnswerSize } from "./reader/answer-size.ts";
export { Pager, type Placed, readCursor, readPage, writeCursor } from "./reader/paging.ts";
export { type Query, Reader } from "./reader/reader.ts";
export { shortIdsOf } from "./reader/short-ids.ts";
export { checkNotPast, type JointRead, locate, read, readJointly, type When } from "./reader/snapshot.ts";
export { machineZone, zoneOf } from "./reader/zone.ts";
export { checkSpelling } from "./space-name.ts";
export { byName, Damage, eachLoggedSpace, eachSpace, knownSpaces, loggedSpaces, sees, selector } from "./spaces.ts";
export { inModelSpan } from "./spans/span.ts";
export { reviewSpaces } from "./work/changed-spaces.ts";
export type { Lane, Task, Turn } from "./work/lane.ts";
export { appendEvents } from "./writer/append.ts";
export { type Command, decideCommand, type Outcome } from "./writer/decide-command.ts";
export { type DryRun, quoted, startDryRun, tryStep } from "./writer/dry-run.ts";
export { firstUseOf } from "./writer/idempotency.ts";
export { type Plan, runPlan, stopIfClosing, whileReserved } from "./writer/plan.ts";
export type { Receipt, Reservation } from "./writer/writer.ts";
