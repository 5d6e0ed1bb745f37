import type { MemoryStore } from "annalist";

/** The reads whose answers the golden files pin. Scores are left out: ranking may improve. */
export async function answersOf(memory: MemoryStore) {
  const ana = memory.space("acme:user:ana");
  return {
    verification: await memory.verify(),
    lists: await Promise.all([3, 5, 8, 11].map((asOf) => ana.list({ asOf }))),
    history: await ana.history({ key: "city" }, { asOf: 11 }),
    retry: await ana.remember({ key: "city", text: "Lives in Berlin" }, { idempotencyKey: "msg-42" }),
  };
}
