import type { StoreOutput } from "@annalist/core";
import type { VNode } from "preact";
import { Await } from "../answer.tsx";
import type { Fields } from "../form.tsx";
import type { Visit } from "../here.ts";
import { Notice } from "../notice.tsx";
import { announce, type Outcome } from "../outcome.tsx";
import { counted, countedMemories } from "../wording.ts";
import { ReasonField } from "./change.tsx";
import { Dialog } from "./dialog.tsx";
import { usePlan } from "./plan.ts";
import { agreedOf, Preview, Quotes, type Reach } from "./reach.tsx";

type Erased = StoreOutput<"eraseAll">;

export function ErasePrefix({ store, prefix }: Visit & { prefix: string }): VNode {
  const plan = usePlan(
    () => store.eraseAll({ prefix, dryRun: true }),
    (it) => [agreedOf(reachOf(it)), [...it.spaces, ...(it.damaged ?? [])].map(({ space }) => space)],
  );

  async function erase({ confirmation, reason }: Fields): Promise<void> {
    if (confirmation?.trim() !== prefix)
      throw new Error("Nothing was erased, because what you typed is not the prefix.");
    await plan.confirm();
    announce(outcomeOf(prefix, await store.eraseAll({ prefix, reason: reason?.trim() || undefined })));
  }
  return (
    <Dialog title={`Erase everything under ${prefix}`} verb="Erase for good" danger submit={erase}>
      <Await answer={plan}>
        {(planned) => (
          <>
            {planned.damaged && (
              <Notice tone="warn" title="These damaged spaces cannot be previewed, and are erased too">
                {planned.damaged.map(({ message }) => (
                  <p key={message} class="stored small">
                    {message}
                  </p>
                ))}
                <p>Their logs may not record the erasure.</p>
              </Notice>
            )}
            <Quotes
              title={`From ${counted(planned.spaces.length, "space")}`}
              texts={planned.spaces.map(({ space, erased }) => `${space}: ${countedMemories(erased)}`)}
            />
            <Preview {...reachOf(planned)} />
          </>
        )}
      </Await>
      <p>
        Every version is destroyed, in the past too. Earlier exports stay, and so does what others wrote elsewhere,
        which <code>annalist mentions</code> finds.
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

function reachOf({ spaces }: Erased): Reach {
  const previews = spaces.flatMap(({ preview }) => preview ?? []);
  return {
    memories: previews.flatMap(({ memories }) => memories),
    traces: [...new Set(previews.flatMap(({ traces }) => traces))],
    remains: previews.flatMap(({ remains }) => remains),
  };
}

function outcomeOf(prefix: string, { erased, spaces }: Erased): Outcome {
  const named = spaces.flatMap(({ space, remains, tokensLeft }) => ((remains?.space ?? tokensLeft) ? space : []));
  const shared = spaces.flatMap(({ space, remains }) => (remains?.sharedReads ? space : []));
  const delays = new Set(spaces.flatMap(({ degraded = [] }) => degraded.map(({ message }) => message)));
  const lines = [
    "The record of who erased, when and how much stays, under pseudonyms.",
    named.length > 0 && `An earlier release wrote these spaces or their tokens, so names stay: ${named.join(", ")}`,
    shared.length > 0 &&
      `Traced reads of these spaces left an actor or a request id in other spaces: ${shared.join(", ")}`,
    ...delays,
  ];
  return {
    title: `Erased ${countedMemories(erased)} in ${counted(spaces.length, "space")} under ${prefix}`,
    tone: delays.size > 0 ? "warn" : "good",
    details: lines.map((line) => line && <p key={line}>{line}</p>),
    lasting: true,
  };
}
