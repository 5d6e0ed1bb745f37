import type { MemoryStore } from "annalist";

/** The reads whose answers the golden files pin. No fresh recall is among them: ranking may improve. */
export async function answersOf(memory: MemoryStore) {
  const ana = memory.space("acme:user:ana");
  const usage = await ana.usage((await ana.get({ key: "city" })).id, { asOf: 13 });
  return {
    verification: await memory.verify(),
    lists: await Promise.all([3, 5, 8, 11].map((asOf) => ana.list({ asOf }))),
    history: await ana.history({ key: "city" }, { asOf: 11 }),
    usage,
    trace: await ana.trace(usage.retrieved[0].trace),
    retry: await ana.remember({ key: "city", text: "Lives in Berlin" }, { idempotencyKey: "msg-42" }),
  };
}

/** What a release's own store pins: every space as it is and as it was, and the lookups that go by stored labels. */
export async function releaseAnswersOf(memory: MemoryStore) {
  const team = memory.space("acme:team");
  const answers: unknown[] = [await memory.verify()];
  for (const { space: name, revision } of (await memory.spaces()).spaces) {
    const space = memory.space(name);
    for (const asOf of [1, revision]) answers.push(await space.list({ asOf }), await space.profile({ asOf }));
  }
  const asOf = (await team.verify()).revision;
  answers.push(
    await memory.space("acme:user:ana").history({ key: "city" }, { asOf: 13 }),
    await team.related("Łucja", { asOf }),
    await team.turns("launch", { asOf }),
    await team.loadCheckpoint("launch", { asOf }),
  );
  return answers;
}
