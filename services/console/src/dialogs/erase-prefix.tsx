import { coversPrefix, hasRole, type StoreOutput } from "@annalist/core";
import type { VNode } from "preact";
import { Await, useAnswer } from "../answer.tsx";
import type { Fields } from "../form.tsx";
import type { Visit } from "../here.ts";
import { hasCode } from "../problem.tsx";
import { counted, countedMemories } from "../wording.ts";
import { ReasonField } from "./change.tsx";
import { Dialog, Opener } from "./dialog.tsx";
import { Preview, Quotes } from "./erasure-preview.tsx";

interface Props extends Visit {
  prefix: string;
  onErased(result: StoreOutput<"eraseAll">): void;
}

export function ErasePrefix(props: Props): VNode {
  const { grant, prefix } = props;
  const allowed = hasRole(grant, "admin") && coversPrefix(grant, prefix);
  return (
    <Opener
      label="Erase everything"
      danger
      barred={allowed ? undefined : "This needs an admin token that covers the whole prefix."}
    >
      <EraseDialog {...props} />
    </Opener>
  );
}

function EraseDialog({ store, prefix, onErased }: Props): VNode {
  const plan = useAnswer(() => store.eraseAll({ prefix, dryRun: true }), []);
  // A damaged space has no preview, and its content must still be erasable.
  const damaged = hasCode(plan.error, "corrupt");

  async function erase({ confirmation, reason }: Fields): Promise<void> {
    if (!plan.value && !damaged) throw new Error("Nothing was erased, because you have not seen what would go.");
    if (confirmation?.trim() !== prefix)
      throw new Error("Nothing was erased, because what you typed is not the prefix.");
    onErased(await store.eraseAll({ prefix, reason: reason?.trim() || undefined }));
  }
  return (
    <Dialog title="Erase everything under this prefix" verb="Erase for good" danger submit={erase}>
      <Await answer={plan}>
        {({ spaces }) => {
          const previews = spaces.flatMap(({ preview }) => preview ?? []);
          return (
            <>
              <Quotes
                title={`From ${counted(spaces.length, "space")}`}
                texts={spaces.map(({ space, erased }) => `${space}: ${countedMemories(erased)}`)}
              />
              <Preview
                memories={previews.flatMap(({ memories }) => memories)}
                traces={[...new Set(previews.flatMap(({ traces }) => traces))]}
                remains={previews.flatMap(({ remains }) => remains)}
              />
            </>
          );
        }}
      </Await>
      {damaged && <p>You can still erase it all, but the damaged space's log may not record that.</p>}
      <p>
        Every version is destroyed, in the past too, along with whatever is written before you confirm. Earlier exports
        stay, and so does what others wrote elsewhere, which <code>annalist mentions</code> finds.
      </p>
      <ReasonField />
      <label>
        <span>
          To confirm, type <bdi class="badge bad">{prefix}</bdi>
        </span>
        <input name="confirmation" autocomplete="off" autocapitalize="off" required />
      </label>
    </Dialog>
  );
}
