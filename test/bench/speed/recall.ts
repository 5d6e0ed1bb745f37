import type { Space } from "annalist";
import { question, sentences } from "../sample.ts";
import { fill, judge, note, open, peer, raceSearches, released, report, type Search } from "./rig.ts";

const recallIn =
  (space: Space, options?: Parameters<Space["recall"]>[1]): Search =>
  async (query) =>
    (await space.recall(query, options)).hits.map(({ memory }) => memory.text);

async function searchesOf(name: Parameters<typeof peer>[0], count: number): Promise<Record<string, Search>> {
  note(`filling ${name} with ${count}`);
  const store = await peer(name);
  await store.add(sentences(count));
  return store.searches();
}

function fastest(times: Record<string, number>, prefix: string): number {
  return Math.min(...Object.entries(times).flatMap(([name, ms]) => (name.startsWith(prefix) ? ms : [])));
}

export async function peers(): Promise<void> {
  const count = 10_000;
  const memory = await open();
  const release = await open({}, released());
  for (const store of [memory, release]) {
    await fill(store.space("bench"), count);
    await store.catchUp();
  }
  const others = { ...(await searchesOf("lancedb", count)), ...(await searchesOf("usearch", count)) };
  const Annalist = recallIn(memory.space("bench"));
  const times = await raceSearches(300, count, { Annalist, released: recallIn(release.space("bench")), ...others });
  // At a second a query, it gets a shorter race of its own.
  const slow = await raceSearches(30, count, { Annalist, ...(await searchesOf("mem0", count)) });
  report("Recall p50 at 10,000", times, "ms");
  judge("times faster than LanceDB's best", fastest(times, "LanceDB") / times.Annalist, { least: 2 });
  judge("times faster than the release", times.released / times.Annalist, { least: 1 });
  report("Recall p50 at 10,000", slow, "ms");
  judge("times faster than Mem0", fastest(slow, "Mem0") / slow.Annalist, { least: 100 });
  await Promise.all([memory.close(), release.close()]);
}

export async function large(): Promise<void> {
  const count = 100_000;
  const memory = await open();
  const space = memory.space("bench");
  await fill(space, count);
  await memory.catchUp();
  const scans = await searchesOf("usearch", count);
  const ours = { Annalist: recallIn(space), "as of the middle": recallIn(space, { asOf: count / 2 }) };
  const times = await raceSearches(300, count / 2, { ...ours, ...scans });
  report("Recall p50 at 100,000", times, "ms");
  judge("times the bare scan", times.Annalist / fastest(times, "scan"), { most: 1.5 });
  judge("the middle of the log against now", times["as of the middle"] / times.Annalist, { most: 1.25 });

  const byCosine = recallIn(space, { mode: "semantic", weights: { recency: 0 } });
  let agreed = 0;
  for (let round = 0; round < 100; round++) {
    const query = question(round, count);
    const exact = await Object.values(scans)[0]?.(query);
    agreed += (await byCosine(query)).filter((text) => exact?.includes(text)).length;
  }
  judge("of the scan's 1,000 nearest, found by meaning", agreed, { least: 1000 });
  await memory.close();
}

export async function neighbours(): Promise<void> {
  const [alone, crowded] = [await open(), await open()];
  await fill(alone.space("0"), 1000);
  note("filling 100 spaces");
  for (let space = 0; space < 100; space++) await fill(crowded.space(String(space)), 1000, space * 1000);
  await Promise.all([alone.catchUp(), crowded.catchUp()]);
  for (let space = 0; space < 100; space++) await crowded.space(String(space)).recall("load it");
  const times = await raceSearches(1000, 1000, {
    alone: recallIn(alone.space("0")),
    "among 100": recallIn(crowded.space("0")),
  });
  report("Recall p50 at 1,000", times, "ms");
  judge("among 100 spaces against alone", times["among 100"] / times.alone, { most: 1.25 });
  await Promise.all([alone.close(), crowded.close()]);
}
