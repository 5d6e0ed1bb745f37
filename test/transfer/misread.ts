/** The first release imported these one at a time, and `misread.jsonl.gz` is its export. So they must not change. */
export const MISREAD = {
  "Ida.md": "---\nage: 90\n---\n- Rows",
  "Jon.md": "---\nage: 60\n---\n- Rows",
  "long.json": JSON.stringify([
    { role: "user", content: `<system-reminder>${"Be brief. ".repeat(12_000)}</system-reminder>Hello` },
  ]),
  "turns.csv": "role,text\nassistant,<think>Hm</think>Yes\nassistant,<think>Hm</think>Yes\nassistant,Yes",
  "memories.jsonl": [
    { id: "kept-0000-0000-0000", content: "Skis", state: "active" },
    { id: "gone-0000-0000-0000", content: "Smokes", state: "deleted" },
  ]
    .flatMap((row) => [row, { ...row, app: "editor" }])
    .map((row) => JSON.stringify(row))
    .join("\n"),
};
