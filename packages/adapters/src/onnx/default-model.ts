import { createHash, randomUUID } from "node:crypto";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Progress } from "@annalist/engine";

/** all-MiniLM-L6-v2 (Apache 2.0) in full precision, pinned by commit and by content. */
export const DEFAULT_MODEL = {
  name: "all-MiniLM-L6-v2",
  path: "Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9",
  dimensions: 384,
  bytes: 91_100_283,
  files: {
    "config.json": "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7",
    "tokenizer_config.json": "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
  },
};

export interface Download {
  /** The model hub's address. */
  hub: string;
  folder: string;
  signal: AbortSignal;
  progress(progress: Progress): void;
}

/** Fetches the files that the folder lacks. Each appears whole and checked, or not at all. */
export async function downloadDefaultModel({ hub, folder, signal, progress }: Download): Promise<void> {
  const task = `Downloading ${DEFAULT_MODEL.name} (91 MB, once)`;
  const missing = Object.entries(DEFAULT_MODEL.files).filter(([file]) => !existsSync(join(folder, file)));
  let done = 0;
  for (const [file, expected] of missing) {
    const url = `${hub.replace(/\/$/, "")}/${DEFAULT_MODEL.path}/${file}`;
    const response = await fetch(url, { signal });
    if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);

    const [target, digest] = [join(folder, file), createHash("sha256")];
    const partial = `${target}.${randomUUID()}.partial`;
    await mkdir(dirname(target), { recursive: true });
    try {
      await pipeline(
        response.body,
        async function* (chunks) {
          for await (const chunk of chunks) {
            digest.update(chunk);
            done += chunk.length;
            if (done < DEFAULT_MODEL.bytes) progress({ task, done, total: DEFAULT_MODEL.bytes });
            yield chunk;
          }
        },
        createWriteStream(partial, { flush: true }),
      );
      if (digest.digest("hex") !== expected) throw new Error(`${url} does not have the expected checksum`);
      await rename(partial, target);
    } finally {
      await rm(partial, { force: true });
    }
  }
  if (missing.length > 0) progress({ task, done: DEFAULT_MODEL.bytes, total: DEFAULT_MODEL.bytes });
}
