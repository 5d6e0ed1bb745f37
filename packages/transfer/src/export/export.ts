import {
  AnnalistError,
  type ExportRequest,
  embeddedTextOf,
  type Grant,
  inRuns,
  isExtractionNote,
  type Snapshot,
  unlessEmpty,
} from "@annalist/core";
import { counted, Damage, type Embedder, embedExactly, type Stream, type TransferContext } from "@annalist/engine";
import { writeArchive } from "../archive/write.ts";
import { type Bytes, chunksOf } from "../bytes.ts";
import { wrap } from "../envelope.ts";
import type { Exported } from "../table.ts";
import { CHATS } from "./chats.ts";
import { type Listing, SNAPSHOTS } from "./snapshots.ts";

const PAGE = 500;

/** The bytes of an export in any format. If some of its spaces are damaged, it gives all the others and then throws. */
export async function* exportStore(whole: TransferContext, request: ExportRequest, caller?: Grant): Bytes {
  const store = whole.for(caller, request.timeZone);
  const { space: only, prefix, format } = request;
  const spaces = only === undefined ? await store.spaces(prefix) : [await store.named(only)];
  if (only !== undefined && (await store.head(spaces[0] as Stream)).revision === 0) {
    throw new AnnalistError("not_found", `space: ${only} has no events`);
  }
  if (prefix !== undefined && spaces.length === 0)
    throw new AnnalistError("not_found", `prefix: no space is within ${prefix}`);
  const damage = new Damage({ failAtOnce: only !== undefined });
  const content =
    format === "archive"
      ? writeArchive(store, { spaces, boundsOf: () => request, damage })
      : { ...SNAPSHOTS, ...CHATS }[format](await listingOf(store, spaces, request, damage));
  yield* wrap(inBytes(content), request);
  damage.throwIfAny("the export is partial, and has the other spaces");
}

export async function* inBytes(content: AsyncIterable<string | Uint8Array>): Bytes {
  for await (const piece of content) yield* chunksOf(typeof piece === "string" ? Buffer.from(piece) : piece);
}

async function listingOf(
  store: TransferContext,
  streams: Stream[],
  { prefix, asOf, validAt, timeZone, kind, session, status, vectors }: ExportRequest,
  damage: Damage,
): Promise<Listing> {
  const { embedder, progress } = store;
  if (vectors && !embedder) throw new AnnalistError("invalid", "vectors: this store has no embedder");
  const hasForgotten = [status].flat().some((it) => it === "all" || it === "forgotten");

  async function* unlessDamaged<T>(space: string, read: () => AsyncIterable<T>): AsyncGenerator<T> {
    try {
      yield* read();
    } catch (error) {
      damage.note(space, error);
    }
  }

  const spaces = await damage.each(streams, async (space) => ({
    space: space.name,
    ...(await store.snapshot(space, asOf)),
  }));

  function pagesOf(
    { space, ...snapshot }: Listing["spaces"][number],
    filter = { kind, session },
  ): AsyncGenerator<Exported[]> {
    return unlessDamaged(space, async function* () {
      let cursor: string | undefined;
      do {
        const page = await store.call("list", space, {
          ...filter,
          status,
          asOf: snapshot,
          validAt,
          timeZone,
          cursor,
          limit: PAGE,
        });
        cursor = page.cursor;
        const listed = page.memories.filter((memory) => !isExtractionNote(memory));
        const memories = hasForgotten ? await withForgottenPassages(store, space, listed, snapshot) : listed;
        if (memories.length > 0) yield vectors && embedder ? await withVectors(embedder, memories) : memories;
        const done = cursor ? Math.min(...page.memories.map(({ revision }) => revision)) : snapshot.revision;
        progress({ task: `Exporting ${space}`, done, total: snapshot.revision });
      } while (cursor);
    });
  }

  async function* pages(): AsyncGenerator<Exported[]> {
    for (const point of counted(spaces, "Exporting spaces", progress)) yield* pagesOf(point);
  }

  async function* conversations(): ReturnType<Listing["conversations"]> {
    for (const { space, ...snapshot } of spaces) {
      yield* unlessDamaged(space, async function* (): ReturnType<Listing["conversations"]> {
        const { sessions } = await store.call("sessions", space, { asOf: snapshot });
        for (const { session: name } of counted(sessions.reverse(), "Exporting sessions", progress)) {
          const title = prefix === undefined ? name : `${space}/${encodeURIComponent(name)}`;
          if ((session ?? name) === name)
            yield [title, pagesOf({ space, ...snapshot }, { kind: "episodic", session: name })];
        }
      });
    }
  }

  async function* queries(): ReturnType<Listing["queries"]> {
    for (const { space, revision } of status === "all" && (kind ?? session) === undefined ? spaces : []) {
      const stream = await store.named(space);
      for await (const it of unlessDamaged(space, () => store.queries(stream, revision))) yield [{ space, ...it }];
    }
  }
  const model = vectors ? embedder?.id : undefined;
  return { spaces, model, withStatus: status !== undefined, pages, conversations, queries };
}

/** They stay apart from the text, which is all that an import takes. */
async function withForgottenPassages(
  store: TransferContext,
  space: string,
  memories: Exported[],
  snapshot: Snapshot,
): Promise<Exported[]> {
  const turns = memories.flatMap(({ id, kind }) => (kind === "episodic" ? id : []));
  const passages = await store.forgottenPassages(await store.named(space), turns, snapshot);
  return memories.map((it) => ({ ...it, forgottenPassages: unlessEmpty(passages.get(it.id) ?? []) }));
}

/** They are made afresh, since an index keeps its vectors at a lower precision. */
async function withVectors(embedder: Embedder, memories: Exported[]): Promise<Exported[]> {
  const embedded: Exported[] = [];
  for (const run of inRuns(memories, 32)) {
    const vectors = await embedExactly(embedder, run.map(embeddedTextOf), "passage");
    embedded.push(
      ...run.map((memory, index) => ({ ...memory, model: embedder.id, vector: [...(vectors[index] ?? [])] })),
    );
  }
  return embedded;
}
