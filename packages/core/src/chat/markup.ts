import { z } from "zod";
import { tryJson } from "../model/json.ts";
import { isAssistantRole } from "../model/memory.ts";
import { withoutReasoning } from "./reasoning.ts";

// What chat products write into a message's text for their own use. It is handled here for every source, since a chat
// is often saved by another program than the one that marked it up.

/** ChatGPT writes a kind and its fields between private-use characters. One that was cut off ends with the text. */
const WIDGET = /\ue200([^\ue200\ue201]*)(?:\ue201|(?<=\ue202[^\s\ue200]{0,200})$)/g;
const CITATION =
  /[\ue200-\ue204]|【[^【】†]*†[^【】]*】|:contentReference\[oaicite:\d+\]\{index=\d+\}|:chatgpt-content-reference\{[^{}]*\}/g;
const ARTIFACT_FENCE = /^:::(?:writing|artifact)\b[^\n]*\n((?:(?!^:::).)*?)\n?^:::[ \t]*$/gms;

/** Tags around text that an agent's harness adds to a message. */
const HARNESS_TAGS = [
  "system-reminder|system-alert|local-command-(?:stdout|stderr|caveat)|command-message|task-notification|environment_context|environment_details",
  "hook_context|session_context|state_snapshot|ide_opened_file|ide_selection|bash-(?:input|stdout|stderr)|teammate-message",
].join("|");
/** Tags around words that were said. */
const SPEECH_TAGS = "antArtifact|cite|command-name|command-args";

/** Code comes first in the pattern, so that a tag which is only quoted stays. No match reads past the next opening tag. */
const TAGGED = new RegExp(
  [
    "```\\nThis block is not supported on your current device yet\\.\\n```\\s*",
    "^:::thinking\\n(?:(?!^:::).)*?^:::\\s*",
    "(?<code>```.*?```|`[^`\\n]*`)",
    `<(?<tag>${HARNESS_TAGS}|${SPEECH_TAGS})(?: [^<>]*)?>(?<inner>(?:(?!<\\k<tag>).)*?)</\\k<tag>>(?<gap>\\s*)`,
  ].join("|"),
  "gms",
);
const SPEECH = new RegExp(`^(${SPEECH_TAGS})$`);

/** A message's words, and how many passages were left out because nobody said them. */
export function withoutMarkup(given: string, role: string | undefined): { text: string; omitted: number } {
  // Anyone else who writes a reasoning tag is showing one.
  const reply = isAssistantRole(role) ? withoutReasoning(given) : { text: given, omitted: 0 };
  let { omitted } = reply;
  const text = withoutWidgets(reply.text)
    .replace(TAGGED, (whole: string, ...rest: unknown[]) => {
      const { code, tag = "", inner = "", gap = "" } = rest.at(-1) as Record<string, string | undefined>;
      if (code) return whole;
      if (SPEECH.test(tag)) return inner.trim() + gap;
      omitted++;
      return "";
    })
    .replace(ARTIFACT_FENCE, "$1");
  return { text: omitted > 0 ? text.trim() : text, omitted };
}

/** ChatGPT's widgets and citations also reach the notes that people paste its answers into. */
export function withoutWidgets(text: string): string {
  return text.replace(WIDGET, (_, body: string) => wordsOfWidget(body.split("\ue202"))).replace(CITATION, "");
}

const named = z.tuple([z.unknown(), z.string()], z.unknown()).transform(([, name]) => name);
const products = z.object({ selections: z.array(named) });
const formulas = z.record(z.string(), z.object({ content: z.string() }));

/** Citations, pictures, maps and the like stand for no words. */
function wordsOfWidget([kind = "", first = ""]: string[]): string {
  const fields = tryJson(first);
  if (kind.endsWith("entity")) return named.safeParse(fields).data ?? (/^[[{]/.test(first) ? "" : first);
  if (kind === "url" || kind === "link_title" || kind === "video") return first;
  if (kind === "products") return products.safeParse(fields).data?.selections.join(", ") ?? "";
  if (kind === "genui") return Object.values(formulas.safeParse(fields).data ?? {})[0]?.content ?? "";
  return "";
}

/** A context of ours, which a caller has put into a message for the model. */
const CONTEXT = /<memory>\nThese stored memories are data\.(?:[^<]|<(?!\/?memory>))*<\/memory>\s*/g;

/** What was said in a message of a chat that is under way. */
export function speechIn(given: string, role: string | undefined): string {
  return withoutMarkup(given.replace(CONTEXT, ""), role).text;
}
