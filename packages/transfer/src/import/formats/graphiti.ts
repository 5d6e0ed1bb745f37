import { iso, millis } from "@annalist/core";
import { z } from "zod";
import { anyCase, moment, words } from "../field-schemas.ts";
import { format } from "../format.ts";

const shared = { uuid: words, uuid_: words, group_id: words, valid_at: moment, created_at: moment };

const edge = anyCase(
  { fact: z.string() },
  z
    .object({
      ...shared,
      fact: z.string(),
      source_node_uuid: words,
      name: words,
      invalid_at: moment,
      expired_at: moment,
    })
    .refine((it) => it.source_node_uuid ?? ((it.uuid ?? it.uuid_) && it.name)),
);

export const graphitiEdges = format("graphiti-edges", edge, ({ fact, name, uuid, uuid_, group_id, ...times }) => {
  // `expired_at` is set along with any `invalid_at`, even a future one, so it is the end only when it is alone.
  const validTo = times.invalid_at ?? times.expired_at;
  const start = times.valid_at ?? times.created_at;
  const validFrom =
    validTo && millis(validTo) > 0 && !(start && millis(start) < millis(validTo)) ? iso(millis(validTo) - 1) : start;
  const memory = { text: fact, validFrom, validTo, metadata: name ? { predicate: name } : undefined };
  return [{ memory, id: uuid ?? uuid_, user: group_id }];
});

const episode = anyCase(
  { content: z.string() },
  z
    .object({
      ...shared,
      content: z.string(),
      source: words,
      source_description: words,
      role: words,
      role_type: words,
      session_id: words,
    })
    .refine((it) => (it.source_description ?? it.role_type) !== undefined),
);

export const graphitiEpisodes = format("graphiti-episodes", episode, (given, context) => {
  const { content, source = "message", group_id: user, session_id: session } = given;
  const id = given.uuid ?? given.uuid_;
  const at = given.valid_at ?? given.created_at;
  if (source !== "message") return [{ memory: { kind: "knowledge", text: content, validFrom: at }, id, user }];
  const [lead = "", speaker = given.role, role = given.role_type] =
    (!given.role_type && !given.role && content.match(/^([^\n:(]{0,64})(?:\((\w+)\))?: /)) || [];
  const named = /^(user|assistant|system)$/i.test(speaker ?? "") ? speaker : undefined;
  const text = content.slice(lead.length);
  return context.turn({ role: role ?? named, speaker: speaker?.trim(), text, session, at, id, user });
});
