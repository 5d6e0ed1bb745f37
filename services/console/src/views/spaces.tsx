import type { StoreOutput } from "@annalist/core";
import type { VNode } from "preact";
import { hrefOf } from "../address.ts";
import { Await, useAnswer } from "../answer.tsx";
import { Field } from "../field.tsx";
import type { Visit } from "../here.ts";
import { Notice } from "../notice.tsx";
import { PAGE, usePages } from "../pager.tsx";
import { DamagedSpaces } from "../problem.tsx";
import { counted } from "../wording.ts";

export function Spaces({ store, address: { prefix, name } }: Visit): VNode {
  const { start: cursor, pager } = usePages<string>(["spaces", prefix, name], ["Previous", "Next"]);

  /** The first page starts with the names that end in just what was typed, wherever they come in the alphabet. */
  async function read(): Promise<StoreOutput<"spaces">> {
    const page = await store.spaces({ prefix, contains: name, limit: PAGE, cursor });
    if (!name || cursor) return page;
    const { spaces: closest } = await store.spaces({ prefix, suffix: name, limit: PAGE });
    const { spaces: exact } = await store.spaces({ prefix, space: name }).catch(() => ({ spaces: [] }));
    const byName = new Map([...exact, ...closest, ...page.spaces].map((it) => [it.space, it]));
    return { ...page, spaces: [...byName.values()] };
  }
  return (
    <section aria-label="List of spaces">
      <div class="toolbar fields">
        <Field
          label="Filter spaces"
          type="search"
          placeholder="Part of a name"
          value={name}
          read={(name) => ({ name })}
        />
      </div>
      <Await answer={useAnswer(read, [name, cursor])}>
        {({ spaces, damaged, cursor: next }) => (
          <>
            <DamagedSpaces damaged={damaged} />
            {spaces.length > 0 ? (
              <ul class="panel rows">
                {spaces.map(({ space, revision }) => (
                  <li key={space} class="split">
                    <a class="stored whole-row" href={hrefOf({ space })}>
                      {space}
                    </a>
                    <span class="muted small">{counted(revision, "event")}</span>
                  </li>
                ))}
              </ul>
            ) : (
              !damaged && <NoSpaces {...{ prefix, name }} />
            )}
            {pager(next)}
          </>
        )}
      </Await>
    </section>
  );
}

function NoSpaces({ prefix, name }: Visit["address"]): VNode {
  if (name) return <Notice title="No space has that in its name" />;
  return (
    <Notice title={prefix ? "No spaces under this prefix" : "No spaces yet"}>
      <p>
        {prefix
          ? "A prefix is made of whole segments, in the same case."
          : "A space appears with its first memory, if your token covers it."}
      </p>
    </Notice>
  );
}
