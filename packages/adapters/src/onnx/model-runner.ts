import { type ChildProcess, fork } from "node:child_process";
import { getPriority, setPriority } from "node:os";
import { AnnalistError } from "@annalist/core";
import { HOW_TO_EXPORT } from "./layout.ts";
import type { SentenceSettings } from "./sentence-settings.ts";

/** Texts to embed, or texts to score against a query. An urgent job goes before the others. */
export type Job = { texts: string[]; urgent?: boolean } & (Pick<SentenceSettings, "pooling"> | { query: string });

export interface Reply {
  id: number;
  outputs: Float32Array[];
  error?: string;
}

export interface LocalModel {
  /** For each text, its embedding or its logits. */
  run(job: Job): Promise<Float32Array[]>;
  close(): Promise<void>;
}

export interface RunnerOptions {
  /** Whether texts of one length may share a run. That is quicker, but some models then give other outputs. */
  sharesRuns?: boolean;
  /** For bulk work: the process gives way to all others, and ends when it has been idle for a while. */
  background?: boolean;
}

const BACKGROUND_PRIORITY = 10;
const IDLE_MS = 30_000;

/** The runtime's words for an operator set above 19, which is the newest that it has. */
const TOO_NEW = /opset \d+ is under development/i;

/**
 * Runs a model in a child process, started on first use. The runtime blocks the thread that calls it, which would put
 * the model between a writer and the log, and it is not safe to load in worker threads.
 */
export class ModelRunner implements LocalModel {
  readonly #folder: string;
  readonly #options: RunnerOptions;
  readonly #waiting = new Map<number, (reply: Partial<Reply>) => void>();
  #child?: ChildProcess;
  #idle?: NodeJS.Timeout;
  #calls = 0;

  constructor(folder: string, options: RunnerOptions = {}) {
    this.#folder = folder;
    this.#options = options;
  }

  async run(job: Job): Promise<Float32Array[]> {
    clearTimeout(this.#idle);
    this.#child ??= this.#start();
    const child = this.#child;
    const id = this.#calls++;
    child.ref();
    child.channel?.ref();
    const { outputs, error } = await new Promise<Partial<Reply>>((resolve) => {
      this.#waiting.set(id, resolve);
      child.send({ id, job });
    });
    this.#waiting.delete(id);
    // An idle model must not keep the program from ending.
    if (this.#waiting.size === 0) {
      child.unref();
      child.channel?.unref();
      if (this.#options.background) this.#idle = setTimeout(() => this.#retire(), IDLE_MS).unref();
    }
    if (outputs && !error) return outputs;
    const reason = TOO_NEW.test(error ?? "") ? `its ONNX operator set is newer than 19; ${HOW_TO_EXPORT}` : error;
    throw new AnnalistError("unavailable", `the model in ${this.#folder} could not be run: ${reason}`);
  }

  async close(): Promise<void> {
    this.#child?.kill();
  }

  #retire(): void {
    this.#child?.kill();
    this.#child = undefined;
  }

  #start(): ChildProcess {
    const { sharesRuns, background } = this.#options;
    const child = fork(
      new URL("./model-process.js", import.meta.url),
      [this.#folder, ...(sharesRuns ? ["share-runs"] : [])],
      {
        execArgv: [],
        serialization: "advanced",
        stdio: ["ignore", "ignore", "inherit", "ipc"],
      },
    );
    if (background && child.pid) setPriority(child.pid, Math.max(getPriority(), BACKGROUND_PRIORITY));
    const fail = (error: string): void => {
      if (this.#child !== child) return;
      this.#child = undefined;
      for (const resolve of this.#waiting.values()) resolve({ error });
    };
    child.on("message", (reply: Reply) => this.#waiting.get(reply.id)?.(reply));
    child.on("error", (error) => fail(error.message));
    child.on("exit", (code, signal) => fail(`its process ended with ${signal ?? `code ${code}`}`));
    return child;
  }
}
