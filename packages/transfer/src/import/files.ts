import { type FileHandle, open, readdir, stat, writeFile } from "node:fs/promises";
import { join, posix, sep } from "node:path";
import { crc32 } from "node:zlib";
import { AnnalistError, addToGroup, type ImportRequest, unreadable } from "@annalist/core";
import { GIT_IGNORE, type TransferContext } from "@annalist/engine";
import yauzl from "yauzl";
import { type Bytes, chunksOf, metered, type Source } from "../bytes.ts";
import { damaged, guarded, unwrap } from "../envelope.ts";
import { LEDGER } from "../ledger.ts";
import { noRoom, scratchFile } from "../spool.ts";
import type { Report } from "./report.ts";

/** One file, out of whatever folders, ZIPs, compression and encryption it was in. */
export interface File {
  /** Empty for a stream that was given none. */
  name: string;
  head: Buffer;
  /** Each reader goes on from where the last one stopped. */
  bytes: Bytes;
  /** Whether it came from a folder or a ZIP, where not every file is meant for importing. */
  bundled: boolean;
  /** Whether it lies in a product's export, whose other files are attachments and settings. */
  accessory: boolean;
  /** Whether a file in another of the source's folders has the same name. */
  hasNamesake?: boolean;
  /** Counts bytes that its format unpacks by itself against `maxExpandedMb`. */
  expand(bytes: number): void;
}

type About = Pick<File, "name" | "bundled" | "accessory" | "hasNamesake">;

interface Walk extends Pick<ImportRequest, "name" | "passphrase" | "identities" | "maxExpandedMb"> {
  report: Report;
  progress: TransferContext["progress"];
}

/** Never opened: exports hold gigabytes of these. An office document is a ZIP, and not one to look into. */
const MEDIA = /\.(png|jpe?g|gif|webp|heic|svg|wav|mp[34]|m4a|mov|webm|ogg|pdf|dat|html?|docx|xlsx|pptx)$/i;
const HIDDEN = /(^|\/)(\.|__MACOSX\/|node_modules\/)/;
/** Logseq keeps earlier copies of its pages, which hold what was since deleted. */
const EARLIER_COPY = /(^|\/)logseq\/(bak|version-files)\//;
const PRODUCT = /(^|\/)(conversations(-\d+)?\.json|documents\/\d{6}\.json)$/;
/** OpenMemory writes its memories twice. The other file has their categories too. */
const SECOND_COPY = /(?<=^|\/)memories\.json$/;
const ZIP_STARTS = ["504b0304", "504b0506"];
export const ZIPS_DEEP = 2;
const MEMBERS = /(^|\/)(org_)?users\.json$/;
const NUMBERED_CHAT = /message_\d+\.json$/;
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** A list of members names the speakers in the other files, and Messenger numbers a chat's files from the newest. */
function inOrder(a: string, b: string): number {
  const isSameChat = NUMBERED_CHAT.test(a) && a.replace(NUMBERED_CHAT, "") === b.replace(NUMBERED_CHAT, "");
  return Number(MEMBERS.test(b)) - Number(MEMBERS.test(a)) || (isSameChat ? byName(b, a) : byName(a, b));
}

/** Gives each file of a source to `visit`, in order of name. It follows no link out of a folder. */
export async function eachFile(source: Source, walk: Walk, visit: (file: File) => Promise<void>): Promise<void> {
  let expanded = 0;
  const count = (bytes: number): void => {
    expanded += bytes;
    if (expanded <= walk.maxExpandedMb * 2 ** 20) return;
    const help = "if that is expected, raise maxExpandedMb (--max-expanded-mb)";
    throw new AnnalistError("too_large", `its unpacked size exceeds the limit of ${walk.maxExpandedMb} MB; ${help}`);
  };

  const reported = (name: string, bytes: Bytes, size: number): Bytes =>
    metered(bytes, (done) => walk.progress({ task: `Reading ${name}`, done, total: size }));

  async function file(about: About, given: Bytes, depth: number, path?: string): Promise<void> {
    try {
      const { head, all, drop, layers } = await unwrap(given, walk, count);
      try {
        if (!ZIP_STARTS.includes(head.toString("hex", 0, 4))) {
          await visit({ ...about, head, bytes: all, expand: count });
        } else if (depth === ZIPS_DEEP || about.accessory) walk.report.skip("a ZIP within the export", about.name);
        else await zip(about.name, await seekable(all, layers === 0 ? path : undefined), depth + 1);
      } finally {
        await drop();
      }
    } catch (error) {
      if (!about.bundled || !(error instanceof AnnalistError)) throw error;
      throw new AnnalistError(error.code, `${about.name}: ${error.message}`, { cause: error });
    }
  }

  /** Leaves out what is not worth opening, and marks what lies in a product's export. */
  function select<T extends { name: string }>(entries: T[]): (T & Omit<About, "bundled">)[] {
    const names = new Set(entries.map(({ name }) => name));
    const byBase = new Map<string, T[]>();
    for (const entry of entries) if (!HIDDEN.test(entry.name)) addToGroup(byBase, posix.basename(entry.name), entry);
    const whyNot = (name: string): string | undefined => {
      if (HIDDEN.test(name)) return "a hidden file or folder";
      if (EARLIER_COPY.test(name)) return "an earlier copy of a Logseq page";
      if (MEDIA.test(name)) return "a picture, a recording or a document";
      return SECOND_COPY.test(name) && names.has(`${name}l.gz`) ? "a second copy of memories.jsonl.gz" : undefined;
    };
    const isBookkeeping = (name: string): boolean =>
      [LEDGER, GIT_IGNORE].includes(posix.basename(name)) && names.has(posix.join(posix.dirname(name), LEDGER));
    const products = entries.filter(({ name }) => PRODUCT.test(name));
    const roots = [...new Set(products.map(({ name }) => name.replace(PRODUCT, "$1")))];
    return entries
      .filter(({ name }) => !isBookkeeping(name))
      .sort((a, b) => inOrder(a.name, b.name))
      .flatMap((entry) => {
        const why = whyNot(entry.name);
        if (why) walk.report.skip(why, entry.name);
        const accessory = roots.some((root) => entry.name.startsWith(root));
        return why ? [] : { ...entry, accessory, hasNamesake: byBase.get(posix.basename(entry.name))?.length !== 1 };
      });
  }

  async function zip(outer: string, handle: FileHandle, depth: number): Promise<void> {
    const broken = (cause: unknown): never => {
      throw damaged("ZIP", cause);
    };
    try {
      const archive = await yauzl.fromFdPromise(handle.fd).catch(broken);
      const entries: { name: string; entry: yauzl.Entry }[] = [];
      for await (const entry of guarded(archive.eachEntry(), "ZIP")) {
        if (!entry.fileName.endsWith("/")) entries.push({ name: entry.fileName, entry });
      }
      const chosen = select(entries);
      // The library holds each entry to the size that it declares.
      count(chosen.reduce((sum, { entry }) => sum + entry.uncompressedSize, 0));
      for (const { name, entry, ...about } of chosen) {
        if (entry.isEncrypted()) {
          throw new AnnalistError("invalid", "the ZIP has a password; unpack it, and import the folder");
        }
        const bytes = guarded(checked(await archive.openReadStreamPromise(entry).catch(broken), entry.crc32), "ZIP");
        const path = depth > 1 ? posix.join(outer, name) : name;
        await file({ ...about, name: path, bundled: true }, reported(path, bytes, entry.uncompressedSize), depth);
      }
    } finally {
      await handle.close();
    }
  }

  if (typeof source !== "string")
    return file({ name: posix.basename(walk.name ?? ""), bundled: false, accessory: false }, chunksOf(source), 0);
  const onDisk = async (path: string, about: About): Promise<void> => {
    const { size } = await stat(path).catch(cannotRead);
    if (size === 0) return file(about, chunksOf(path), 0);
    return file(about, reported(about.name, chunksOf(path), size), 0, path);
  };
  if (!(await stat(source).catch(cannotRead)).isDirectory()) {
    return onDisk(source, { name: source.split(sep).at(-1) ?? "", bundled: false, accessory: false });
  }
  for (const about of select(await filesIn(source, "", walk))) {
    await onDisk(join(source, about.name), { ...about, bundled: true });
  }
}

async function filesIn(root: string, folder: string, walk: Walk): Promise<{ name: string }[]> {
  const found: { name: string }[][] = [];
  for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(cannotRead)) {
    const name = folder + entry.name;
    if (entry.isFile()) found.push([{ name }]);
    else if (!entry.isDirectory()) walk.report.skip("a link or a special file", name);
    else found.push(HIDDEN.test(`${name}/`) ? [{ name: `${name}/` }] : await filesIn(root, `${name}/`, walk));
  }
  return found.flat();
}

/** A ZIP is read from its end, so one that is not simply a file on disk is copied to one. */
async function seekable(bytes: Bytes, path: string | undefined): Promise<FileHandle> {
  if (path !== undefined) return open(path).catch(cannotRead);
  const copy = await scratchFile();
  await writeFile(copy, bytes).catch((error) => copy.close().then(() => noRoom(error)));
  return copy;
}

async function* checked(bytes: Bytes, expected: number): Bytes {
  let sum = 0;
  for await (const chunk of bytes) {
    sum = crc32(chunk, sum);
    yield chunk;
  }
  if (sum !== expected) throw new Error("its checksum is wrong");
}

function cannotRead(cause: unknown): never {
  throw unreadable(cause);
}
