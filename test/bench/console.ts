// How quickly the console answers on a large space: npm run bench:console [-- MEMORIES]

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMemory } from "annalist";
import { drag, launchBrowser, settled, signIn } from "../support/browser.ts";
import { median, sentence } from "./sample.ts";

const count = Number(process.argv[2] ?? 100_000);
const dir = mkdtempSync(join(tmpdir(), "annalist-console-"));
const memory = await openMemory({ dir, embedder: "none" });
console.error(`Writing ${count} memories`);
for (let done = 0; done < count; done += 1000) {
  await memory
    .space("big")
    .rememberMany(Array.from({ length: 1000 }, (_, index) => ({ text: sentence(done + index) })));
}
await memory.catchUp();
await memory.close();

const env = { ...process.env, ANNALIST_DIR: dir, ANNALIST_EMBEDDER: "none" };
const server = spawn("node", ["dist/cli.js", "serve", "--json", "--port", "0"], {
  env,
  stdio: ["ignore", "pipe", "ignore"],
});
const browser = await launchBrowser();
try {
  const { url, tokenFile } = JSON.parse((await once(server.stdout, "data"))[0]);
  const page = await browser.newPage();
  await page.addInitScript(`window.longest = 0; new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) longest = Math.max(longest, duration);
  }).observe({ type: "longtask" })`);
  await page.goto(`${url}/#space=big`);
  await signIn(page, readFileSync(tokenFile, "utf8").trim());
  await settled(page);

  const go = (view: string): Promise<unknown> => page.goto(`${url}/#space=big&${view}`);
  const steps: Record<string, (round: number) => Promise<unknown>> = {
    "open the space": () => page.reload(),
    "move the slider": (round) => drag(page, 0.2 + round / 10, 0.2 + round / 10, 1),
    search: (round) => go(`query=${sentence(round).split(" ").slice(0, 4).join("+")}`),
    profile: (round) => go(`view=profile&asOf=${count - 1000 * round}`),
    "difference from the start": (round) => go(`view=changes&from=${round}`),
    "difference of a commit": (round) => go(`view=changes&asOf=${count - 1000 * round}`),
  };
  const rows = [];
  for (const [step, take] of Object.entries(steps)) {
    const times = [];
    await page.evaluate("window.longest = 0");
    for (let round = 0; round < 5; round++) {
      const start = performance.now();
      await take(round);
      await page.evaluate("new Promise(requestAnimationFrame)");
      await settled(page);
      times.push(Math.round(performance.now() - start));
    }
    rows.push({
      step,
      "first ms": times[0],
      "median ms": median(times),
      "longest freeze ms": await page.evaluate("window.longest"),
    });
  }
  console.table(rows);
} finally {
  await browser.close();
  server.kill();
  await once(server, "close");
  rmSync(dir, { recursive: true });
}
