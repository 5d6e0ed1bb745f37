import { type ChildProcess, fork } from "node:child_process";
import { AnnalistError } from "@annalist/core";
import { HOW_TO_EXPORT } from "./layout.ts";
import type { SentenceSettings } from "./sentence-settings.ts";

/** Texts to embed, or texts to score against a query. */
export type Job = { texts: string[] } & (Pick<SentenceSettings, "pooling"> | { query: string });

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

/** The runtime's words for an operator set above 19, which is the newest that it has. */
const TOO_NEW = /opset \d+ is under development/i;

/**
 * Runs a model in a child process, started on first use. The runtime blocks the thread that calls it, which would put
 * the model between a writer and the log, and it is not safe to load in worker threads.
 */
export class ModelRunner implements LocalModel {
  readonly #folder: string;
  readonly #waiting = new Map<number, (reply: Partial<Reply>) => void>();
  #child?: ChildProcess;
  #calls = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async run(job: Job): Promise<Float32Array[]> {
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
    }
    if (outputs && !error) return outputs;
    const reason = TOO_NEW.test(error ?? "") ? `its ONNX operator set is newer than 19; ${HOW_TO_EXPORT}` : error;
    throw new AnnalistError("unavailable", `the model in ${this.#folder} could not be run: ${reason}`);
  }

  async close(): Promise<void> {
    this.#child?.kill();
  }

  #start(): ChildProcess {
    const child = fork(new URL("./model-process.js", import.meta.url), [this.#folder], {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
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
