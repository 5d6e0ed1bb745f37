// Conversations: storing each turn once, reading sessions, and what jobs that read them share.
// Extraction lists `observe`, to which it adds an option, and recall lists `conversation`, to which it adds marks.

import type { Handlers } from "../../kernel/index.ts";
import { lastEdit } from "./last-edit.ts";
import { sessions, turns } from "./sessions.ts";

export const handlers = { turns, lastEdit, sessions } satisfies Partial<Handlers>;
