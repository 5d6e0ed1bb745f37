import { describe, expect, test } from "vitest";
import { DAY, recalled, stillClock, storeOn, ways } from "../support/stores.ts";

const edge = (subject, predicate, object, more) => ({ relation: { subject, predicate, object }, ...more });
const walked = async (space, entity, options) =>
  (await space.related(entity, options)).memories.map(({ text }) => text);

describe.each(ways)("the graph ($name)", ({ create }) => {
  /** It is now 1 April. Mercury went from dataset B to dataset A last month. */
  async function team() {
    const clock = stillClock();
    const { ana } = await storeOn(create(), { clock });
    await ana.rememberMany([
      edge("Alice", "works_on", "Mercury"),
      edge("Mercury", "uses", "dataset B", { key: "mercury:dataset" }),
    ]);
    clock.now += 60 * DAY;
    await ana.rememberMany([
      edge("Mercury", "uses", "dataset A", { key: "mercury:dataset" }),
      edge("dataset A", "replaced", "dataset B"),
    ]);
    await ana.rememberMany([edge("Bob", "works_on", "Venus"), edge("Venus", "uses", "dataset C")]);
    clock.now += 30 * DAY;
    return ana;
  }

  test.each([
    [{}, "Mercury uses dataset A"],
    [{ validAt: "2026-02-01" }, "Mercury uses dataset B"],
    [{ asOf: "2026-02-01" }, "Mercury uses dataset B"],
  ])("with %j, the dataset of Alice's project is: %s", async (when, answer) => {
    const space = await team();
    expect(await walked(space, "Alice", { depth: 2, ...when })).toEqual(["Alice works on Mercury", answer]);
    const hits = await recalled(space, "Which dataset does Alice's project use?", { limit: 2, ...when });
    expect(hits.sort()).toEqual(["Alice works on Mercury", answer]);
  });

  test("a hub beside the entity does not crowd out the hop that is needed", async () => {
    const space = await team();
    await space.rememberMany(
      ["Alice", ...Array.from({ length: 120 }, (_, n) => `Person ${n}`)].map((name) =>
        edge(name, "employed_by", "Acme"),
      ),
    );
    expect(await recalled(space, "Which dataset does Alice's project use?", { limit: 1 })).toEqual([
      "Mercury uses dataset A",
    ]);
  });

  test("recall goes one hop and no further, within its filter", async () => {
    const space = await team();
    expect(await recalled(space, "alice")).toEqual(["Alice works on Mercury", "Mercury uses dataset A"]);
    expect(await recalled(space, "alice", { to: "2026-02-01" })).toEqual(["Alice works on Mercury"]);
  });

  test("a walk goes both ways, ends on a ring, gives depths, and says when it is cut short", async () => {
    const { ana } = await storeOn(create());
    await ana.rememberMany([
      edge("A", "to", "B"),
      edge("C", "to", "b"),
      edge("C", "to", "D"),
      edge("D", "to", "D"),
      edge("D", "to", "A"),
    ]);
    expect(await ana.related("b", { depth: 10 })).toMatchObject({
      entities: [
        { name: "A", depth: 1 },
        { name: "C", depth: 1 },
        { name: "D", depth: 2 },
      ],
      memories: { length: 5 },
      truncated: false,
    });
    expect(await ana.related("b", { depth: 10, limit: 4 })).toMatchObject({ memories: { length: 4 }, truncated: true });
  });

  test("names that differ in more than case are different entities, and a forgotten or corrected edge is left", async () => {
    const { ana } = await storeOn(create());
    const { results } = await ana.rememberMany([
      edge("Bo", "knows", "C#"),
      edge("Cy", "knows", "C#"),
      edge("Ana", "knows", "C++"),
      edge("Di", "knows", "c++"),
    ]);
    expect(await walked(ana, "C++", { limit: 1 })).toEqual(["Ana knows C++"]);
    await ana.forget(results[2].id);
    await ana.revise(results[3].id, edge("Di", "knows", "Rust"));
    expect([await walked(ana, "C++"), await walked(ana, "rust"), await walked(ana, "C++", { asOf: 4 })]).toEqual([
      [],
      ["Di knows Rust"],
      ["Ana knows C++", "Di knows c++"],
    ]);
  });
});
