import { isFact, type Output, stateOf, type Version } from "@annalist/core";
import { AnswerSize, type Handler, type Placed, type Reader, readPage } from "../../kernel/index.ts";
import { derivedFrom } from "./outdated.ts";
import { turnRows } from "./sessions.ts";

type Turn = Output<"conversation">["turns"][number];

export const conversation: Handler<"conversation"> = async (context, space, request) => {
  const { session, limit } = request;
  async function* turns(reader: Reader, after?: number): AsyncGenerator<Placed<Turn>> {
    const withState = (version: Version): Turn["facts"][number] => ({
      memory: reader.present(version),
      state: stateOf(version, reader.moment),
    });
    for await (const rows of turnRows(reader, session, { after, limit: limit + 1 })) {
      const ids = rows.map(({ standing }) => standing.id);
      const derived = await derivedFrom(reader, ids);
      for await (const turn of reader.each(rows)) {
        const { id } = turn.standing;
        const own = await reader.open(
          derived.filter((row) => row.derivedFrom?.includes(id)),
          new AnswerSize(),
        );
        const facts = own.filter(({ content }) => isFact(content)).map(withState);
        yield [turn.created, { ...withState(turn), facts }];
      }
    }
  }
  const { items, ...page } = await readPage(context, space, request, { conversation: space, session }, turns);
  return { turns: items, ...page };
};
