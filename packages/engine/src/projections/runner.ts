import { setTimeout as sleep } from "node:timers/promises";
import { type Degraded, isUnavailable } from "@annalist/core";
import { LRUCache } from "lru-cache";
import { retryAfterReset } from "../async/reset.ts";
import { SingleFlight } from "../async/single-flight.ts";
import type { Warnings } from "../async/warnings.ts";
import type { Head, ReadModel } from "../ports/index.ts";
import { AppendedEventCache } from "./appended-events.ts";
import { noteFoundKeys, predatesKeys } from "./lost-keys.ts";
import { memoriesProjection } from "./memories.ts";
import {
  type BacklogReport,
  catchUp,
  type Projection,
  type ProjectionPorts,
  type ProjectionTarget,
  type Retry,
} from "./projection.ts";
import { searchProjection } from "./search.ts";

/** In the order in which they are caught up. The first is the one that destroys erased keys. */
const PROJECTIONS: Projection[] = [memoriesProjection, searchProjection];

/** What adapters name their storage after. */
export const PROJECTION_VERSIONS = Object.fromEntries(
  PROJECTIONS.map(({ name, version }) => [name, version]),
) as Record<Name, number>;

/** How long writes gather before they are projected. A read does not wait for this: it catches up by itself. */
const GATHER_MS = 100;
/** How soon work in the background tries a server again. */
const UNAVAILABLE_MS = 2_000;

type Name = Projection["name"];

/** Keeps the read models up with the log. Each method is for one space, and is safe to call at any time. */
export class ProjectionRunner {
  readonly appended = new AppendedEventCache();
  readonly #ports: ProjectionPorts;
  readonly #warnings: Warnings;
  readonly #closing: AbortSignal;
  readonly #catchingUp = new SingleFlight<Head>();
  readonly #replaying = new SingleFlight<void>();
  readonly #backlogs = new SingleFlight<void>();
  /** The work that will be taken up again, after a pause or an outage. */
  readonly #postponed = new Set<string>();
  readonly #prepared = new LRUCache<string, true>({ max: 50_000 });
  readonly #scheduled = new Map<string, NodeJS.Timeout>();
  readonly #indexing = new Set<Promise<unknown>>();

  constructor(ports: ProjectionPorts, warnings: Warnings, closing: AbortSignal) {
    this.#ports = ports;
    this.#warnings = warnings;
    this.#closing = closing;
  }

  /** Brings one read model up to the log's head, and gives that head. */
  async catchUp(name: Name, space: string): Promise<Head> {
    const head = await this.#catchUp(name, space);
    if (name === "memories" && !this.#prepared.get(`found ${space}`)) await this.replayFound(space);
    return head;
  }

  /** Rebuilds the read models if lost keys have turned up since they were made. Each process looks once by itself. */
  replayFound(space: string): Promise<void> {
    const target = { ports: this.#ports, space, model: this.#ports.memories };
    const replay = async (): Promise<void> => {
      if (!(await predatesKeys(target, (await this.#catchUp("memories", space)).revision))) return;
      await this.#ports.bookmarks.clear(space);
      // Without their backlogs, since a read may be waiting.
      for (const projection of PROJECTIONS) await this.#rebuild({ ...projection, backlog: undefined }, space);
      await noteFoundKeys(target);
      this.wake(space);
    };
    return this.#replaying.run(space, async () => {
      // If another process's rebuild finishes first, it is most likely for the same reason.
      const attempt = (): Promise<void> =>
        retryAfterReset(replay).catch((error) => (error?.code === "conflict" ? attempt() : Promise.reject(error)));
      await attempt();
      this.#prepared.set(`found ${space}`, true);
    });
  }

  /** Does what a projection needs before this process first uses a space. It reads no content. */
  async prepare(name: Name, space: string): Promise<void> {
    const { prepare } = projectionNamed(name);
    if (!prepare || this.#prepared.get(`${name} ${space}`)) return;
    await prepare(this.#target(space, this.#ports[name]));
    this.#prepared.set(`${name} ${space}`, true);
  }

  /** Works off one read model's backlog, if it has one. It never waits for a retry of what has failed. */
  backlog(name: Name, space: string, retry?: Retry): Promise<void> {
    return this.#backlogs.run(`${name} ${Boolean(retry)} ${space}`, () =>
      retryAfterReset(async (again) => {
        if (again) await this.catchUp(name, space);
        const report = await projectionNamed(name).backlog?.(this.#target(space, this.#ports[name]), retry);
        if (report) this.#followUp(name, space, report);
      }),
    );
  }

  /** Catches every read model up, and leaves their backlogs. */
  async index(space: string): Promise<void> {
    for (const { name } of PROJECTIONS) await this.catchUp(name, space);
  }

  /**
   * The same, and it returns only once no file holds what the space's events erase. Reads do not wait for that.
   * An index whose server is down is purged in the background, and the result says so.
   */
  finishErasures(space: string): Promise<Degraded> {
    return retryAfterReset(async () => {
      await this.catchUp("memories", space);
      const degraded: Degraded = [];
      const indexing = this.index(space);
      await indexing.catch((error) => {
        if (!this.#ports.search.isRemote || !isUnavailable(error)) throw error;
        this.#inBackground(space, indexing);
        const pending = "The keys are destroyed, and the search index will be purged when its server returns";
        degraded.push({ lacks: "index", message: `${pending}: ${error.message}` });
      });
      await this.#ports.scrub();
      return degraded;
    });
  }

  /** Empties a space's read models, those of other versions too, with no help from the log. */
  async discard(space: string): Promise<void> {
    for (const { name, purgeAll } of PROJECTIONS) {
      const model: ReadModel<unknown> = this.#ports[name];
      const checkpoint = await model.checkpoint(space);
      await model.apply(space, checkpoint.revision, checkpoint, [purgeAll]);
      await model.rebuild(space, async () => {});
    }
    await this.#ports.scrub();
  }

  /** Catches every read model up, and starts on their backlogs without waiting for them. */
  async indexAndStartBacklogs(space: string): Promise<void> {
    await this.index(space);
    this.#inBackground(space, this.#workOffBacklogs(space));
  }

  /** Catches up, backlogs included. With `retry`, what has failed before is tried once more. */
  async all(space: string, { retry = false } = {}): Promise<void> {
    await this.index(space);
    await this.#workOffBacklogs(space);
    if (retry) await this.#workOffBacklogs(space, "all");
  }

  /** Has a space caught up soon, in the background. */
  wake(space: string): void {
    if (this.#ports.projectedByWorkers || this.#scheduled.has(space)) return;
    this.#scheduled.set(space, setTimeout(() => this.#runScheduled(space), GATHER_MS).unref());
  }

  async rebuild(space: string): Promise<void> {
    for (const projection of PROJECTIONS) await retryAfterReset(() => this.#rebuild(projection, space));
    await retryAfterReset(() => noteFoundKeys({ ports: this.#ports, space, model: this.#ports.memories }));
    await this.#workOffBacklogs(space);
  }

  /** Finishes indexing what was written. Backlogs can take long, so they are left for the next time. */
  async settle(): Promise<void> {
    for (const space of [...this.#scheduled.keys()]) this.#runScheduled(space);
    await Promise.allSettled(this.#indexing);
  }

  #catchUp(name: Name, space: string): Promise<Head> {
    return this.#catchingUp.run(`${name} ${space}`, () =>
      retryAfterReset(async () => {
        await this.prepare(name, space);
        return catchUp(projectionNamed(name), this.#target(space, this.#ports[name]));
      }),
    );
  }

  #rebuild(projection: Projection, space: string): Promise<void> {
    let first: Promise<unknown> | undefined;
    return this.#ports[projection.name].rebuild(space, async (draft: ReadModel<unknown>) => {
      // With an empty cache, so that every event is read from the log.
      const target = { ...this.#target(space, draft), appended: new AppendedEventCache() };
      // The backlog comes only once, and not last: the draft of a busy space would never be as far as the live model.
      first ??= catchUp(projection, target).then(() => projection.backlog?.(target));
      await first;
      await catchUp(projection, target);
    });
  }

  #runScheduled(space: string): void {
    clearTimeout(this.#scheduled.get(space));
    this.#scheduled.delete(space);
    const indexing = this.index(space).finally(() => this.#indexing.delete(indexing));
    this.#indexing.add(indexing);
    const finishing = indexing.then(() => this.#workOffBacklogs(space));
    this.#inBackground(space, finishing);
  }

  /** Warns if work on a space fails, and starts again for as long as a server is unavailable. */
  #inBackground(space: string, work: Promise<unknown>): void {
    void this.#warnings.watch(`index ${space}`, work);
    work.catch((error) => {
      if (isUnavailable(error))
        this.#postpone(
          space,
          "server",
          () => pause(UNAVAILABLE_MS),
          () => this.all(space),
        );
    });
  }

  /** A space waits only once at a time for each reason. */
  #postpone(space: string, reason: string, until: () => Promise<unknown>, work: () => Promise<unknown>): void {
    const key = `${reason} ${space}`;
    if (this.#postponed.has(key)) return;
    this.#postponed.add(key);
    const resuming = until().then(() => {
      this.#postponed.delete(key);
      return this.#closing.aborted || work();
    });
    this.#inBackground(space, resuming);
  }

  async #workOffBacklogs(space: string, retry?: Retry): Promise<void> {
    for (const { name } of PROJECTIONS) if (!this.#closing.aborted) await this.backlog(name, space, retry);
  }

  #target(space: string, model: ReadModel<unknown>): ProjectionTarget<ReadModel<unknown>> {
    const destroyErasedKeys = (): Promise<Head> => this.#catchUp("memories", space);
    return { ports: this.#ports, space, model, appended: this.appended, closing: this.#closing, destroyErasedKeys };
  }

  /** A backlog's failure loses nothing: the lag stays visible, and the work is taken up again in the background. */
  #followUp(name: Name, space: string, { progressed, problem, retryInMs, outage }: BacklogReport): void {
    const task = `${name} backlog ${space}`;
    if (problem || (progressed && !retryInMs)) this.#warnings.report(task, problem ? [problem] : []);
    if (outage || progressed) this.#warnings.report(name, outage ? [outage.problem] : []);
    if (outage)
      this.#postpone(
        space,
        `${name} outage`,
        () => outage.over,
        () => this.#workOffBacklogs(space),
      );
    if (retryInMs)
      this.#postpone(
        space,
        `${name} retry`,
        () => pause(retryInMs),
        () => this.#workOffBacklogs(space, "due"),
      );
  }
}

function projectionNamed(name: Name): Projection {
  return PROJECTIONS.find((projection) => projection.name === name) as Projection;
}

function pause(ms: number): Promise<void> {
  return sleep(ms, undefined, { ref: false });
}
