import { setTimeout as sleep } from "node:timers/promises";
import { inRuns } from "@annalist/core";
import { type Deadline, type Embedder, FairQueue, pauseAfter, SMALL_WRITE } from "../../kernel/index.ts";
import { batchSizeOf, embed } from "./embed.ts";

/** Any embedder that works can embed this. */
const PROBE = "Is anyone there?";
const PROBE_PAUSES = { firstMs: 100, longestMs: 10_000 };
/** If a query fails sooner than this, the next one may as well try too. */
const SLOW_MS = 1_000;

/** One embedder, shared among all spaces. Queries and small writes wait for nothing, and bulk goes a batch at a time. */
export class SharedEmbedder {
  readonly batchSize: number;
  readonly #embedder: Embedder;
  readonly #slowMs: number;
  readonly #closing: AbortSignal;
  /** For each call for passages that is under way, what sends it. */
  readonly #pending = new Set<() => void>();
  readonly #bulk = new FairQueue(1);
  /** Set while it is known to keep queries waiting. */
  #trouble?: string;
  #probing?: Promise<void>;

  constructor(embedder: Embedder, waitMs: number, closing: AbortSignal) {
    this.batchSize = batchSizeOf(embedder);
    this.#embedder = embedder;
    this.#slowMs = Math.min(SLOW_MS, waitMs / 2);
    this.#closing = closing;
  }

  /** The vectors, or why there are none. Once one read has waited in vain, the others do not, until it recovers. */
  async queries(texts: string[], deadline: Deadline): Promise<{ value?: Int8Array[]; trouble?: string }> {
    if (this.#trouble) return { trouble: this.#trouble };
    const start = performance.now();
    const asking = embed(this.#embedder, texts, "query");
    const answer = await deadline.attempt("the embedder", asking);
    if (answer.trouble && performance.now() - start > this.#slowMs) {
      this.#trouble = answer.trouble;
      const answered = (): void => {
        this.#trouble = undefined;
      };
      asking.then(answered, () => {});
      this.#probing ??= this.#probe().finally(() => {
        this.#probing = undefined;
      });
    }
    return answer;
  }

  async passages(space: string, texts: string[]): Promise<Int8Array[]> {
    if (texts.length <= SMALL_WRITE) return this.#call(texts);
    const vectors: Int8Array[] = [];
    for (const batch of inRuns(texts, this.batchSize)) {
      vectors.push(...(await this.#bulk.run(space, batch.length, () => this.#call(batch))));
    }
    return vectors;
  }

  /** Tells a failure of the embedder from that of a text. */
  works(): Promise<boolean> {
    return this.#call([PROBE]).then(
      () => true,
      () => false,
    );
  }

  /** Goes on until the embedder answers or the store has closed. */
  async #probe(): Promise<void> {
    const answered = new AbortController();
    const { signal } = answered;
    for (let failures = 1; ; failures++) {
      const pause = pauseAfter(failures, PROBE_PAUSES);
      if (!(await sleep(pause, true, { signal, ref: false }).catch(() => false)) || this.#closing.aborted) break;
      // It is not awaited, since it may hang too.
      embed(this.#embedder, [PROBE], "passage").then(
        () => answered.abort(),
        () => {},
      );
    }
    // If a later call is answered before the overdue query is, the earlier ones are lost.
    if (this.#trouble) for (const sendAgain of this.#pending) sendAgain();
    this.#trouble = undefined;
  }

  #call(texts: string[]): Promise<Int8Array[]> {
    return new Promise((resolve, reject) => {
      const send = (): void => {
        embed(this.#embedder, texts, "passage")
          .then(resolve, reject)
          .finally(() => this.#pending.delete(send));
      };
      this.#pending.add(send);
      send();
    });
  }
}
