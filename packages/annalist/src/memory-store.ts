import { Readable } from "node:stream";
import {
  type Backup,
  type BackupOptions,
  backupInput,
  type ExportOptions,
  exportInput,
  type Imported,
  type ImportOptions,
  importInput,
  parse,
  Store,
} from "@annalist/core";
import type { Engine } from "@annalist/engine";
import { backUp, exportStore, importSource, type Source } from "@annalist/transfer";
import { z } from "zod";
import { chooseEncryption, defaultPassphrase } from "./encryption.ts";

/** An open store. `openMemory` makes one. */
export class MemoryStore extends Store {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    super(engine);
    this.#engine = engine;
  }

  /**
   * Export the log, the memories or a chat history, as of any point. Today's erasures always apply.
   *
   * @example
   * await pipeline(memory.export({ space: "acme:user:ana" }), createWriteStream("ana.jsonl", { mode: 0o600 }));
   */
  export(options: ExportOptions = {}): Readable {
    const { transfer } = this.#engine;
    const request = chooseEncryption("export", parse(exportInput, options), transfer.hasMasterKey);
    return Readable.from(exportStore(transfer, request), { objectMode: false });
  }

  /** Write what is new into a folder, and take what was erased out of it. The client cannot do this. */
  backup(dir: string, options: BackupOptions = {}): Promise<Backup> {
    const { transfer } = this.#engine;
    return this.#engine.operate("backup", () => {
      const envelope = chooseEncryption("backup", parse(backupInput, options), transfer.hasMasterKey);
      return backUp(transfer, parse(z.string().min(1), dir, "dir"), envelope);
    });
  }

  /**
   * Add what a file, a folder or a ZIP has and the store lacks, in whichever format it is. `source` is bytes, a stream or,
   * in the library, a path. One that is damaged is refused before any write.
   *
   * @example
   * const { imported, reasons } = await memory.import("chatgpt-export.zip", { space: "acme:user:ana" });
   */
  import(source: Source, options: ImportOptions = {}): Promise<Imported> {
    return this.#engine.operate("import", () => {
      const { passphrase = defaultPassphrase(), ...request } = parse(importInput, options);
      return importSource(this.#engine.transfer, source, { ...request, passphrase });
    });
  }

  /**
   * Take the content keys that the store lacks from another copy of its `keys.db`. Erased memories do not come back.
   */
  restoreKeys(file: string): Promise<{ restored: number }> {
    return this.#engine.operate("restoreKeys", async () => ({
      restored: await this.#engine.transfer.restoreKeys(parse(z.string().min(1), file, "file")),
    }));
  }

  /** Finish the operations under way, end any feeds, and release the files. */
  close(): Promise<void> {
    return this.#engine.close();
  }
}
