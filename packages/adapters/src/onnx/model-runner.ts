import { type ChildProcess, fork } from "node:child_process";
import { AnnalistError } from "@annalist/core";

interface Reply {
  id: number;
  vectors: Float32Array[];
  error?: string;
}

/**
 * Runs a model in a child process, started on first use. The runtime blocks the thread that calls it, which would put
 * the model between a writer and the log, and it is not safe to load in worker threads.
 */
export class ModelRunner {
  readonly #arguments: string[];
  readonly #waiting = new Map<number, (reply: Partial<Reply>) => void>();
  #child?: ChildProcess;
  #calls = 0;

  constructor(folder: string, weights: string) {
    this.#arguments = [folder, weights];
  }

  async embed(texts: string[]): Promise<Float32Array[]> {
    this.#child ??= this.#start();
    const [child, id] = [this.#child, this.#calls++];
    child.ref();
    child.channel?.ref();
    const { vectors, error } = await new Promise<Partial<Reply>>((resolve) => {
      this.#waiting.set(id, resolve);
      child.send({ id, texts });
    });
    this.#waiting.delete(id);
    // An idle model must not keep the program from ending.
    if (this.#waiting.size === 0) {
      child.unref();
      child.channel?.unref();
    }
    if (vectors && !error) return vectors;
    throw new AnnalistError("unavailable", `the model in ${this.#arguments[0]} could not be run: ${error}`);
  }

  close(): void {
    this.#child?.kill();
  }

  #start(): ChildProcess {
    const child = fork(new URL("./model-process.js", import.meta.url), this.#arguments, {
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
