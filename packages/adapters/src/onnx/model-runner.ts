import type { ChildProcess } from "node:child_process";
import { getPriority, setPriority } from "node:os";
import { AnnalistError } from "@annalist/core";
import { lazyInit } from "../lazy-init.ts";
import type { CachedFiles } from "./cached-files.ts";
import { forkModelProcess, takeEarlyProcess } from "./head-start.ts";
import { howToExport } from "./layout.ts";
import type { Job, Reply, Request, Setup } from "./messages.ts";

export interface LocalModel {
  /** For each text, its embedding or its logits. */
  run(job: Job): Promise<Float32Array[]>;
  close(): Promise<void>;
}

export interface RunnerOptions extends Setup {
  /** What happens on a platform that cannot load the runtime, and what to do about it. */
  withoutRuntime: string;
  /** For a downloaded model. They are checked before each process reads them. */
  files?: CachedFiles;
  /** For bulk work: the process gives way to all others, and ends when it has been idle for a while. */
  background?: boolean;
}

const BACKGROUND_PRIORITY = 10;
const IDLE_MS = 30_000;

/** The runtime's words for an operator set above 20, which is the newest that it has. */
const TOO_NEW = /opset \d+ is under development/i;

interface ModelProcess {
  child: ChildProcess;
  waiting: Map<number, (reply: Partial<Reply>) => void>;
  ready(): Promise<unknown>;
}

/**
 * Runs a model in a child process, started on first use. The runtime blocks the thread that calls it, which would put
 * the model between a writer and the log, and it is not safe to load in worker threads.
 */
export class ModelRunner implements LocalModel {
  readonly #folder: string;
  readonly #options: RunnerOptions;
  #process?: ModelProcess;
  #idle?: NodeJS.Timeout;
  #calls = 0;
  #closed = false;

  constructor(folder: string, options: RunnerOptions) {
    this.#folder = folder;
    this.#options = options;
  }

  async run(job: Job): Promise<Float32Array[]> {
    if (this.#closed) throw this.#failure("it is closed");
    this.#process ??= this.#start();
    const started = this.#process;
    await started.ready();
    // The process may have ended during a download.
    if (this.#process !== started) return this.run(job);
    const { outputs, error = "" } = await this.#ask(started, { job });
    if (outputs && !error) return outputs;
    const remedy = howToExport("query" in job ? "CrossEncoder" : "SentenceTransformer");
    throw this.#failure(TOO_NEW.test(error) ? `its ONNX operator set is newer than 20; ${remedy}` : error);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#process?.child.kill();
    await this.#options.files?.close();
  }

  /** The files are checked while the process starts. Nothing is downloaded for a platform that could not run it. */
  async #prepare(started: ModelProcess, isChecked: boolean): Promise<void> {
    const { layers, files, withoutRuntime } = this.#options;
    const [{ outputs, error = "" }, intact] = await Promise.all([
      this.#ask(started, { setup: { layers } }),
      isChecked || files?.areIntact(),
    ]);
    if (!outputs) throw this.#failure(error);
    if (error) throw new AnnalistError("unavailable", `no local model can run here: ${error}, so ${withoutRuntime}`);
    if (!intact) await files?.restore();
  }

  async #ask(started: ModelProcess, request: Request): Promise<Partial<Reply>> {
    const { child, waiting } = started;
    const id = this.#calls++;
    clearTimeout(this.#idle);
    child.ref();
    child.channel?.ref();
    const reply = await new Promise<Partial<Reply>>((resolve) => {
      waiting.set(id, resolve);
      child.send({ id, ...request });
    });
    waiting.delete(id);
    // An idle model must not keep the program from ending.
    if (waiting.size === 0 && this.#process === started) {
      child.unref();
      child.channel?.unref();
      if (this.#options.background) this.#idle = setTimeout(() => this.#retire(), IDLE_MS).unref();
    }
    return reply;
  }

  #failure(reason: string): AnnalistError {
    return new AnnalistError("unavailable", `the model in ${this.#folder} could not be run: ${reason}`);
  }

  #retire(): void {
    this.#process?.child.kill();
    this.#process = undefined;
  }

  #start(): ModelProcess {
    const early = takeEarlyProcess(this.#folder);
    const child = early ?? forkModelProcess(this.#folder);
    if (this.#options.background && child.pid) setPriority(child.pid, Math.max(getPriority(), BACKGROUND_PRIORITY));
    const { ready } = lazyInit(() => this.#prepare(started, child === early));
    const started: ModelProcess = { child, waiting: new Map(), ready };
    const fail = (error: string): void => {
      if (this.#process === started) this.#process = undefined;
      for (const resolve of started.waiting.values()) resolve({ error });
    };
    child.on("message", (reply: Reply) => started.waiting.get(reply.id)?.(reply));
    child.on("error", (error) => fail(error.message));
    child.on("exit", (code, signal) => fail(`its process ended with ${signal ?? `code ${code}`}`));
    return started;
  }
}
