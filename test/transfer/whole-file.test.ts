import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { temporaryIn } from "../../packages/transfer/src/temporary-files.ts";
import { writeWholeFile } from "../../packages/transfer/src/whole-file.ts";
import { temporaryFolder } from "../support/backends.ts";
import { openEmbedded } from "../support/stores.ts";

const DAY = 86_400_000;
/** It is above the highest pid of any system. */
const GONE = 2 ** 31 - 1;

const write = (path: string) => writeWholeFile(path, Readable.from([Buffer.from("text")]), false);
const nameFor = (pid: number) => basename(temporaryIn(".")).replace(`-${process.pid}-`, `-${pid}-`);
const elsewhere = (name: string) => name.replace(/^\.\w+/, ".000000000000");

function leave(dir: string, name: string, days = 0) {
  const time = new Date(Date.now() - days * DAY);
  writeFileSync(join(dir, name), "private");
  utimesSync(join(dir, name), time, time);
}

test.each([
  ["a process that is gone", "removed", nameFor(GONE), 0],
  ["a process that is alive, however old", "kept", nameFor(process.ppid), 2],
  ["an earlier run that had this pid", "removed", nameFor(process.pid), 2],
  ["another machine, while it is fresh", "kept", elsewhere(nameFor(GONE)), 0.9],
  ["another machine, after a day", "removed", elsewhere(nameFor(GONE)), 1.1],
  ["9fdb9eb, while it is fresh", "kept", `.${randomUUID()}.partial`, 0],
  ["9fdb9eb, after a day", "removed", `.${randomUUID()}.partial`, 2],
  ["a damaged store's export", "kept", "all.jsonl.partial", 2],
  ["another program", "kept", ".notes.partial", 2],
])("a partial file of %s is %s", async (_, fate, name, days) => {
  const dir = temporaryFolder();
  leave(dir, name, days);
  await write(join(dir, "out"));
  expect(readdirSync(dir).sort()).toEqual(fate === "kept" ? [name, "out"] : ["out"]);
});

test("a backup that has nothing to save removes an abandoned file too", async () => {
  const [{ memory }, dir, name] = [await openEmbedded(), temporaryFolder(), nameFor(GONE)];
  leave(dir, name);
  expect(await memory.backup(dir)).toEqual({ events: 0 });
  expect(readdirSync(dir)).not.toContain(name);
});

test("a write that has waited for days is left to finish", async () => {
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const [dir, content] = [temporaryFolder(), new PassThrough()];
  const slow = writeWholeFile(join(dir, "slow"), content, false);
  await vi.waitUntil(() => readdirSync(dir).length > 0, 30_000);
  vi.setSystemTime(Date.now() + 2 * DAY);
  vi.advanceTimersToNextTimer();
  const path = join(dir, readdirSync(dir)[0]);
  await vi.waitUntil(() => Date.now() - statSync(path).mtimeMs < DAY, 30_000);
  await write(join(dir, "quick"));
  content.end("whole");
  await slow;
  expect(readFileSync(join(dir, "slow"), "utf8")).toBe("whole");
});
