import { DEFAULT_SESSION, label, mayGiveSecret, rulesFor, screen, showsEarly } from "@annalist/core";
import type { Context, Reader } from "../../kernel/index.ts";

/** Room for a session's last turns, and for the facts and summaries that lie between them. */
const LAST_ROWS = 30;

/** A query is often what the user has just said, which may be a secret that the session's last turns asked for. */
export async function withoutAnswer(
  { secrets }: Context,
  reader: Reader,
  query?: string,
  session = DEFAULT_SESSION,
): Promise<string | undefined> {
  const turn = { role: "user", text: query };
  if (!mayGiveSecret(secrets, turn)) return query;
  const rows = await reader.rows({ labels: [label.session(session)], order: "newest", limit: LAST_ROWS });
  const before = (await reader.open(rows.reverse())).map(({ content }) => content).filter(showsEarly);
  return screen(rulesFor(secrets, turn, before), turn, "redact").value.text;
}
