import { limits, tokenName } from "@annalist/core";
import { MOST_LINES } from "../../packages/core/src/markdown.ts";
import { MOST_STOPPED } from "../../packages/engine/src/features/feeds/store-feed.ts";
import { ARMOURED_BYTES, LAYERS } from "../../packages/transfer/src/envelope.ts";
import { BLOCK_BYTES } from "../../packages/transfer/src/import/avro.ts";
import { ZIPS_DEEP } from "../../packages/transfer/src/import/files.ts";
import { MARKDOWN_LENGTH } from "../../packages/transfer/src/import/recognise.ts";
import { OBJECT_FIELDS, RECORD_DEPTH, RECORD_LIMITS } from "../../packages/transfer/src/import/records.ts";
import { RECORD_LENGTH } from "../../packages/transfer/src/transcripts/read.ts";
import { DEADLINE_MS } from "../../services/agents/src/hooks/hook.ts";
import { TOKENS } from "../../services/agents/src/hooks/session.ts";
import { MOST_MB } from "../../services/agents/src/hooks/wire.ts";
import { KEPT_END } from "../../services/agents/src/turns.ts";
import { FEEDS, TRANSFERS } from "../../services/api/src/app.ts";
import { MAX_CONDITIONS } from "../../services/api/src/mem0/filters.ts";
import { MAX_DEPTH } from "../../services/api/src/openai/chat-request.ts";
import { MAX_BODY_BYTES } from "../../services/api/src/openai/routes.ts";
import { MAX_JSON_BYTES } from "../../services/api/src/requests.ts";
import { REQUEST_MS, serveOptions } from "../../services/api/src/server.ts";
import { STALL_SECONDS } from "../../services/api/src/streams.ts";
import { MAX_MESSAGE_BYTES } from "../../services/mcp/src/stdio.ts";
import { number as n, table } from "./markdown.ts";

const size = (bytes: number): string => (bytes < 2 ** 20 ? `${bytes / 2 ** 10} KiB` : `${bytes / 2 ** 20} MiB`);
const rows = (limited: Record<string, string>): string => table(["What", "Limit"], Object.entries(limited));

export function limitBlocks(): Record<string, string> {
  const { rateLimit, maxImportMb } = serveOptions.parse({});
  return {
    operations: rows({
      "A memory's text": n(limits.textLength),
      "A document": `${n(limits.documentLength)}, in ${n(MOST_LINES)} lines of Markdown`,
      "A query, or instructions for extraction": n(limits.queryLength),
      "A reason, or a source's reference": n(limits.noteLength),
      "A space's name, key, session, speaker, role, tag, actor, idempotency key or passphrase": n(limits.nameLength),
      "A token's name, with those of its creators": n(Number(tokenName.maxLength)),
      "Tags on a memory, or recipients of an export": n(limits.tags),
      "`value` and `metadata`, each": `${size(limits.jsonBytes)} and ${limits.jsonDepth} levels`,
      "Memories in a batch, ids in a list, hits of a recall, or turns in an answer": n(limits.batch),
      "The messages of one `observe`": `${n(limits.chatMessages)} with ${n(limits.chatLength)} characters, of which one batch may be new`,
      "One write, as JSON": size(limits.commandBytes),
      "Its events, each of which repeats the reason": `${n(limits.commitBytes)} bytes`,
      "Spaces in one read, or named by a token": n(limits.spacesPerRecall),
      "Items in a page": n(limits.page),
      "The memories in one answer": size(limits.answerBytes),
      "`maxTokens`": n(limits.contextTokens),
      "A profile's `maxChars`": n(limits.profileLength),
      "`depth`": n(limits.graphDepth),
      "Retention rules": n(limits.retentionRules),
      "A feed's `position`": n(limits.positionLength),
      "Damaged spaces that a feed passes over before it fails": n(MOST_STOPPED),
    }),
    imports: rows({
      "Unpacked size": `${n(limits.expandedMb)} MB, or \`maxExpandedMb\``,
      Nesting: `${ZIPS_DEEP} ZIPs, and ${LAYERS} layers of compression or encryption`,
      "A JSON record": `${n(RECORD_LIMITS.characters)} characters, ${n(RECORD_LIMITS.values)} names and values, ${RECORD_DEPTH} levels, and ${n(OBJECT_FIELDS)} fields in one object`,
      "A Markdown file": `${n(MARKDOWN_LENGTH)} characters in ${n(MOST_LINES)} lines`,
      "A message of a chat in plain text": n(limits.documentLength),
      "A record of a coding agent's transcript": n(RECORD_LENGTH),
      "An Avro block": size(BLOCK_BYTES),
      "An age file in armoured form": size(ARMOURED_BYTES),
    }),
    server: rows({
      "A JSON body": size(MAX_JSON_BYTES),
      "An upload": `${n(maxImportMb)} MB, or \`--max-import-mb\`, within ${REQUEST_MS / 60_000} minutes`,
      "Requests by each token, or each address without one": `${n(rateLimit)} a second, or \`--rate-limit\``,
      "Open streams for each token": `${FEEDS} feeds, and ${TRANSFERS} exports or imports`,
      "A reader that takes nothing": `${STALL_SECONDS} seconds`,
      "A request to the proxy": `${size(MAX_BODY_BYTES)} and ${MAX_DEPTH} levels`,
      "Conditions in a Mem0 filter": n(MAX_CONDITIONS),
    }),
    agents: rows({
      "A hook": `${DEADLINE_MS / 1000} seconds, and an event of ${MOST_MB} MB`,
      "A hook's context": `${n(TOKENS.atStart)} tokens at a session's start, and ${n(TOKENS.withPrompt)} with a prompt`,
      "What is stored of a prompt or an answer": `The first and last ${n(KEPT_END)} characters`,
      "An MCP message on standard input": size(MAX_MESSAGE_BYTES),
    }),
  };
}
