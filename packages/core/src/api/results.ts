// The results that the OpenAPI document names. It calls any other by its operation's name.

export { proposal } from "../policy/similarity.ts";
export { marked, news, traced, usage, verification, verifications } from "./audit.ts";
export { conversation, extraction, obeyedRequest, replay } from "./chat.ts";
export { damaged, degraded } from "./declaration.ts";
export { erasure, erasurePreview } from "./erasure.ts";
export { spaces, status } from "./indexing.ts";
export {
  activity,
  change,
  difference,
  forgetting,
  history,
  inspection,
  page,
  redacted,
  reinstatement,
  rejection,
  written,
  writtenMany,
} from "./memories.ts";
export { context, explanation, hit, neighbourhood, profile, recollection } from "./recall.ts";
export { imported } from "./transfer.ts";
