import { AnnalistError, type ExportRequest, embeddedTextOf, inRuns, type Snapshot } from "@annalist/core";
import { counted, type Embedder, embedExactly, type TransferContext } from "@annalist/engine";
import { writeArchive } from "../archive/write.ts";
import { type Bytes, chunksOf } from "../bytes.ts";
import { wrap } from "../envelope.ts";
import type { Exported } from "../table.ts";
import { CHATS } from "./chats.ts";
import { type Listing, SNAPSHOTS } from "./snapshots.ts";

const PAGE = 500;

/** The bytes of an export in any format. */
export async function* exportStore(
  store: TransferContext,
  request: ExportRequest,
  sees: (space: string) => boolean,
): Bytes {
  const { space: only, format } = request;
  if (only !== undefined && (await store.head(only)).revision === 0) {
    throw new AnnalistError("not_found", `space: ${only} has no events`);
  }
  const spaces = only === undefined ? (await store.spaces()).filter(sees) : [only];
  const content =
    format === "archive"
      ? writeArchive(store, spaces, () => request)
      : { ...SNAPSHOTS, ...CHATS }[format](await listingOf(store, spaces, request));
  yield* wrap(inBytes(content), request);
}

export async function* inBytes(content: AsyncIterable<string | Uint8Array>): Bytes {
  for await (const piece of content) yield* chunksOf(typeof piece === "string" ? Buffer.from(piece) : piece);
}

async function listingOf(
  store: TransferContext,
  names: string[],
  { asOf, validAt, kind, session, vectors }: ExportRequest,
): Promise<Listing> {
  const { embedder, progress } = store;
  if (vectors && !embedder) throw new AnnalistError("invalid", "vectors: this store has no embedder");
  const spaces: (Snapshot & { space: string })[] = [];
  for (const space of names) spaces.push({ space, ...(await store.snapshot(space, asOf)) });

  async function* pages(filter = { kind, session }): AsyncGenerator<Exported[]> {
    for (const { space, ...snapshot } of counted(spaces, "Exporting spaces", progress)) {
      let cursor: string | undefined;
      do {
        const page = await store.call("list", space, { ...filter, asOf: snapshot, validAt, cursor, limit: PAGE });
        cursor = page.cursor;
        if (page.memories.length > 0) {
          yield vectors && embedder ? await withVectors(embedder, page.memories) : page.memories;
        }
        const done = cursor ? Math.min(...page.memories.map(({ revision }) => revision)) : snapshot.revision;
        progress({ task: `Exporting ${space}`, done, total: snapshot.revision });
      } while (cursor);
    }
  }

  async function* conversations(): AsyncGenerator<[string, AsyncGenerator<Exported[]>]> {
    const [{ space, ...snapshot }] = spaces as [(typeof spaces)[number]];
    const { sessions } = await store.call("sessions", space, { asOf: snapshot });
    for (const { session: name } of counted(sessions.reverse(), "Exporting sessions", progress)) {
      if ((session ?? name) === name) yield [name, pages({ kind: "episodic", session: name })];
    }
  }
  return { spaces, model: vectors ? embedder?.id : undefined, pages, conversations };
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
