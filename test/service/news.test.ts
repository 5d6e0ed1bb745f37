import { expect, test } from "vitest";
import { startService } from "../support/service.ts";

const notes = (batch) => Array.from({ length: 1_000 }, (_, index) => ({ text: `note ${batch} ${index}` }));

test("a token's news is of its own spaces, and misses none of their events or erasures", async () => {
  const service = await startService();
  const store = service.client();
  const write = (name) => store.space(name).remember({ text: "Rows" });
  for (const name of ["acme:ana", "acme:bo", "acme:cy:a", "acme:cy:b", "acme:docs", "solo"]) await write(name);
  async function listener(scope) {
    const client = service.client({ token: (await store.createToken(scope)).token });
    let { position: after } = await client.news();
    return async () => {
      const { position, ...news } = await client.news({ after });
      after = position;
      return news;
    };
  }
  const listeners = {
    acme: await listener({ prefixes: ["acme"] }),
    ana: await listener({ prefixes: ["acme:ana"] }),
    bo: await listener({ spaces: ["acme:bo"] }),
    cy: await listener({ prefixes: ["acme:cy"] }),
    empty: await listener({ prefixes: ["acme:dee"], spaces: ["acme:eve"] }),
  };
  async function told() {
    const names = [];
    for (const [name, since] of Object.entries(listeners)) if ((await since()).erased) names.push(name);
    return names;
  }

  await store.space("solo").eraseAll();
  expect(await told()).toEqual([]);
  await store.space("acme:ana").eraseAll();
  await write("acme:ana");
  expect(await told()).toEqual(["acme", "ana"]);
  await store.space("acme:cy:a").eraseAll();
  expect(await told()).toEqual(["acme", "cy"]);

  for (let batch = 0; batch < 5; batch++) await store.space("acme:docs").rememberMany(notes(batch));
  await write("acme:late");
  await store.space("acme:bo").remember({ text: "Sails" });
  expect(await listeners.bo()).toEqual({
    spaces: [{ space: "acme:bo", revision: 2, isNew: false, erased: false }],
    erased: false,
  });
  expect(await listeners.acme()).toMatchObject({ spaces: [{ space: "acme:docs" }], erased: true });
  expect(await listeners.acme()).toMatchObject({
    spaces: [{ space: "acme:late", isNew: true }, { space: "acme:bo" }],
    erased: false,
  });

  await store.space("acme:bo").eraseAll();
  expect(await told()).toEqual(["acme", "bo"]);
  await store.eraseAll({ prefix: "acme" });
  expect(await told()).toEqual(["acme", "ana", "cy"]);
  await write("acme:bo");
  await store.space("acme:bo").eraseAll();
  expect(await told()).toEqual(expect.arrayContaining(["acme", "bo"]));
});
