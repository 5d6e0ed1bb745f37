import { realpath, stat } from "node:fs/promises";
import { posix, sep } from "node:path";
import type { Source } from "../../bytes.ts";
import type { File } from "../files.ts";
import type { ImportContext } from "../import-context.ts";

export type KnownFile = Pick<ImportContext, "covers" | "period" | "hasRefusals" | "noteNames">;

/** Where a source is, and which files it has. A later import from the same place is of the same source. */
export class Origin {
  readonly files = new Map<string, KnownFile>();
  readonly #root: string;
  /** Whether its path is one on this machine, and not a name that was given. */
  readonly #isOnDisk: boolean;
  #isBundle = false;

  private constructor(root: string, isOnDisk: boolean) {
    this.#root = root;
    this.#isOnDisk = isOnDisk;
  }

  /** A stream with no name has none, and nor has a pipe. */
  static async of(source: Source, name: string | undefined): Promise<Origin | undefined> {
    if (name !== undefined) return new Origin(name, false);
    const found = typeof source === "string" && (await stat(source).catch(() => undefined));
    if (!found || !(found.isFile() || found.isDirectory())) return undefined;
    return new Origin((await realpath(source as string)).replaceAll(sep, "/"), true);
  }

  /** The folder or the ZIP that is imported, or the folder that a single file lies in. */
  get folder(): string {
    return this.#isBundle ? this.#root : posix.dirname(this.#root);
  }

  pathOf({ name, bundled }: File): string {
    this.#isBundle ||= bundled;
    return bundled ? `${this.#root}/${name}` : this.#root;
  }

  add({ path = "", covers, period, hasRefusals, noteNames }: ImportContext, wasRead: boolean): void {
    this.files.set(path, { covers: wasRead ? covers : "some", period, hasRefusals, noteNames });
  }

  /** Whether a path lies in the folder or the ZIP that is imported. */
  holds(path: string): boolean {
    return this.#isBundle && path.startsWith(`${this.#root}/`);
  }

  /** Whether there is known to be no such file any more. */
  async lacks(path: string): Promise<boolean> {
    if (this.files.has(path)) return false;
    if (!this.#isOnDisk) return this.holds(path);
    const code = await stat(path).then(
      () => undefined,
      (error: NodeJS.ErrnoException) => error.code,
    );
    // The second is for a path into a ZIP.
    return (
      (code === "ENOENT" && posix.isAbsolute(path) === posix.isAbsolute(this.#root)) ||
      (code === "ENOTDIR" && this.holds(path))
    );
  }
}
