import { randomBytes } from "node:crypto";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { AnnalistError, messageOf } from "@annalist/core";
import type { Engine } from "@annalist/library/internal";

interface Delivery {
  token?: string;
  tokenFile?: string;
}

/**
 * Creates a store's first token, and gives it if a person is watching. Any other output may be a log, so the token then
 * goes to a file. If that fails, there is no token yet, and the next start tries again.
 */
export async function deliverAdminToken(
  { tokens }: Engine,
  { dir, json }: { dir: string; json: boolean },
  warn: (message: string) => void,
): Promise<Delivery> {
  // The container image sets this, since a container's terminal is logged too.
  const chosen = process.env.ANNALIST_ADMIN_TOKEN_FILE?.trim();
  if (process.stdout.isTTY && !json && !chosen) return { token: await tokens.createFirst() };

  const file = resolve(chosen || join(dir, "admin-token"));
  // Of several servers that start together, only the one whose token was stored may put it in place.
  const draft = `${file}.${randomBytes(4).toString("hex")}`;
  const discard = (): Promise<void> => rm(draft).catch(() => {});
  try {
    if (!(await tokens.createFirst((token) => writeSecret(draft, token)))) {
      await discard();
      return {};
    }
  } catch (error) {
    await discard();
    if (error instanceof AnnalistError) throw error;
    const remedy = "set ANNALIST_ADMIN_TOKEN_FILE and start again, or run `annalist token create`";
    warn(`no admin token was created, since it could not be saved: ${messageOf(error)}; ${remedy}`);
    return {};
  }
  const tokenFile = await rename(draft, file).then(
    () => file,
    () => draft,
  );
  return { tokenFile };
}

async function writeSecret(path: string, token: string): Promise<void> {
  // A cluster has no folder until now.
  const created = await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  if (created) await writeFile(join(dirname(path), ".gitignore"), "*\n", { mode: 0o600 });
  await writeFile(path, `${token}\n`, { flag: "wx", mode: 0o600, flush: true });
}
