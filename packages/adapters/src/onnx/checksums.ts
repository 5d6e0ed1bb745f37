import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";

/** The SHA-256 of each file, by its path in a model's folder. */
export type Checksums = Record<string, string>;

/** Files that do not exist are left out. */
export async function checksumsIn(folder: string, files: string[]): Promise<Checksums> {
  const checksums: Checksums = {};
  for (const file of files) {
    if (existsSync(join(folder, file))) checksums[file] = await checksumOf(join(folder, file));
  }
  return checksums;
}

/** The files that are missing, unreadable or changed. Every byte is read, as damage can keep a file's size and date. */
export async function damagedIn(folder: string, expected: Checksums): Promise<string[]> {
  const files = Object.keys(expected);
  const found = await Promise.all(files.map((file) => checksumOf(join(folder, file)).catch(() => undefined)));
  return files.filter((file, index) => found[index] !== expected[file]);
}

async function checksumOf(path: string): Promise<string> {
  const digest = createHash("sha256");
  const buffer = Buffer.allocUnsafe(2 ** 20);
  const file = await open(path);
  try {
    for (;;) {
      const { bytesRead } = await file.read(buffer);
      if (bytesRead === 0) return digest.digest("hex");
      digest.update(buffer.subarray(0, bytesRead));
    }
  } finally {
    await file.close();
  }
}
