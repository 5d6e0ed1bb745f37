import { spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { optional } from "../support/optional.ts";
import { CLI, finished, startNode } from "../support/processes.ts";
import { startService } from "../support/service.ts";
import { archiveOf, failure, listed, openEmbedded, recalled } from "../support/stores.ts";
import { embedder } from "./embedder.js";
import { expectSound, keyFinder, notes } from "./folders.ts";
import { draw, report, share, sized, TIMEOUT } from "./size.ts";

const MEGABYTES = 32;
const NO_ROOM = failure("unavailable", /disk is full|no space left/);

/** A file system of the test's own, in memory. */
function smallDisk() {
  const root = mkdtempSync(join(tmpdir(), "annalist-disk-"));
  const mounted = spawnSync("mount", ["-t", "tmpfs", "-o", `size=${MEGABYTES}m`, "tmpfs", root]).status === 0;
  onTestFinished(() => {
    if (mounted) spawnSync("umount", ["--lazy", root]);
    rmdirSync(root);
  });
  if (!mounted) throw new Error("a tmpfs could not be mounted");
  const ballast = join(root, "ballast");
  return {
    root,
    fill(leaving = 0) {
      const { bavail, bsize } = statfsSync(root);
      writeFileSync(ballast, Buffer.alloc(bavail * bsize - Math.floor(leaving)));
    },
    free: () => rmSync(ballast),
  };
}

optional("ANNALIST_TEST_DISK", "the right to mount a tmpfs", "a full disk", () => {
  test(
    "writes that find the disk full fail clearly, lose nothing, and work again once there is room",
    TIMEOUT,
    async () => {
      const moments = draw(share, sized(2, 60));
      const disk = smallDisk();
      for (const [round, moment] of moments.entries()) {
        const { memory, ana, dir } = await openEmbedded({ dir: join(disk.root, "store"), embedder, onWarning() {} });
        const acknowledged = [];
        async function write() {
          const batch = notes(3, `of ${acknowledged.length}`);
          await ana.rememberMany(batch);
          acknowledged.push(...batch.map(({ text }) => text));
        }
        await write();
        disk.fill(moment * 600_000);
        await expect(async () => {
          for (;;) await write();
        }).rejects.toMatchObject(NO_ROOM);
        expect(await ana.verify()).toMatchObject({ ok: true, revision: acknowledged.length });
        // A read model that has fallen behind cannot catch up, and must not answer as if it had.
        await listed(ana, { limit: 1000 }).then(
          (texts) => expect(texts).toEqual(acknowledged),
          (error) => expect(error).toMatchObject(NO_ROOM),
        );

        disk.free();
        await write();
        expect(await listed(ana, { limit: 1000 })).toEqual(acknowledged);
        await expectSound({ memory, dir });
        rmSync(dir, { recursive: true });
        report(`full disk: ${round + 1} of ${moments.length}, after ${acknowledged.length - 3} memories`);
      }
    },
  );

  test("on a full disk reads go on, and an erasure and a rebuild wait for room", async () => {
    const disk = smallDisk();
    const { memory, ana, dir } = await openEmbedded({ dir: join(disk.root, "store"), embedder });
    const { id } = await ana.remember({ text: "Likes tea" });
    const answers = () => Promise.all([listed(ana), recalled(ana, "tea"), archiveOf(memory)]);
    const [before, keysIn] = [await answers(), keyFinder(dir)];
    disk.fill();
    await expect(ana.erase(id)).rejects.toMatchObject(NO_ROOM);
    await expect(memory.rebuild()).rejects.toMatchObject(NO_ROOM);
    expect(await answers()).toEqual(before);
    disk.free();
    await ana.erase(id);
    expect(keysIn(dir)).not.toContain(id);
    await expectSound({ memory, dir });
  });

  test("a server is not ready while its disk is full", async () => {
    const disk = smallDisk();
    const { url } = await startService({ dir: join(disk.root, "store") });
    const readiness = async () => (await fetch(`${url}/readyz`)).status;
    disk.fill();
    expect(await readiness()).toBe(503);
    disk.free();
    expect(await readiness()).toBe(200);
  });

  test("a store that cannot be opened on a full disk says so, and opens once there is room", async () => {
    const disk = smallDisk();
    const { memory, ana, dir } = await openEmbedded({ dir: join(disk.root, "store") });
    await ana.remember({ text: "Likes tea" });
    await memory.close();
    disk.fill();
    await expect(openEmbedded({ dir })).rejects.toMatchObject(failure("unavailable", dir));
    disk.free();
    expect(await listed((await openEmbedded({ dir })).ana)).toEqual(["Likes tea"]);
  });

  test("an export or a backup to a full disk fails clearly, and leaves no part of an archive", async () => {
    const disk = smallDisk();
    const { memory, ana, dir } = await openEmbedded();
    await ana.rememberMany(notes(100));
    disk.fill(10_000);
    const exported = await finished(startNode([CLI, "export", "--dir", dir, "--out", join(disk.root, "all.jsonl")]));
    expect(exported).toMatchObject({ code: 1, stderr: expect.stringContaining("no space left") });
    await expect(memory.backup(disk.root)).rejects.toMatchObject(NO_ROOM);
    expect(readdirSync(disk.root)).toEqual([".gitignore", "ballast"]);
    disk.free();
    expect(await memory.backup(disk.root)).toMatchObject({ events: 100 });
  });

  test.for(["archive", "csv"])(
    "an import (%s) that fills the store's disk or the temporary one completes when it is repeated",
    TIMEOUT,
    async (format) => {
      const disk = smallDisk();
      const source = await openEmbedded();
      // The texts alone take more room than is ever left.
      for (const space of ["al", "bo", "cy"])
        await source.memory.space(space).rememberMany(notes(30, space.repeat(2000)));
      const file = Buffer.from(await archiveOf(source.memory, { format }));
      const moments = draw(share, sized(1, 20));
      for (const [round, moment] of moments.entries()) {
        const { memory, dir } = await openEmbedded({ dir: join(disk.root, "store"), embedder, onWarning() {} });
        disk.fill(moment * 360_000);
        await expect(memory.import(file)).rejects.toMatchObject(NO_ROOM);
        disk.free();

        disk.fill();
        vi.stubEnv("TMPDIR", disk.root);
        await expect(memory.import(file).finally(vi.unstubAllEnvs)).rejects.toMatchObject(
          failure("unavailable", "TMPDIR"),
        );
        disk.free();

        await memory.import(file);
        for (const space of ["al", "bo", "cy"]) {
          expect(await listed(memory.space(space))).toEqual(await listed(source.memory.space(space)));
        }
        await expectSound({ memory, dir });
        rmSync(dir, { recursive: true });
        report(`full disk: ${round + 1} of ${moments.length} imports (${format})`);
      }
    },
  );
});
