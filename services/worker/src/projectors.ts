import { AnnalistError, messageOf } from "@annalist/core";
import { Deadline, type Delivery, type Engine } from "@annalist/library/internal";

/** How many spaces one batch of news catches up at a time. */
const AT_ONCE = 8;

/** As a member of a consumer group, which shares the spaces out among the workers. */
export async function projectNews(engine: Engine, messages: Delivery[], signal: AbortSignal): Promise<number> {
  await catchUp(
    engine,
    messages.flatMap(({ key }) => key ?? []),
    signal,
  );
  return messages.length;
}

/** Needs no saved position: it catches every space up, then follows the log from where that began. */
export async function projectFromLog(engine: Engine, signal: AbortSignal): Promise<void> {
  const { log } = engine.reader;
  const position = await log.position();
  await catchUp(engine, await log.spaces(), signal);
  for await (const { events } of log.follow(position, signal)) {
    await catchUp(
      engine,
      events.map(({ space }) => space),
      signal,
    );
  }
}

/** News only says which spaces to look at. A damaged space is reported, and holds no other up. */
async function catchUp(engine: Engine, spaces: string[], signal: AbortSignal): Promise<void> {
  const { projections, warn } = engine.reader;
  const waiting = new Set(spaces).values();
  const flight = async (): Promise<void> => {
    for (const space of waiting) {
      signal.throwIfAborted();
      await engine
        .run(() => projections.all(space))
        .catch((error) => {
          if (error instanceof AnnalistError && error.code === "unavailable") throw error;
          warn(messageOf(error));
        });
    }
  };
  // Embedding a backlog can take hours, and a worker that is told to stop does not wait for it.
  await new Deadline(Infinity, signal).waitFor(Promise.all(Array.from({ length: AT_ONCE }, flight)));
  signal.throwIfAborted();
}
