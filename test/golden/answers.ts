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
