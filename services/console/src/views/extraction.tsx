import { hasRole, type Replay } from "@annalist/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Await } from "../answer.tsx";
import { ReasonField } from "../dialogs/change.tsx";
import { Dialog, Opener } from "../dialogs/dialog.tsx";
import { usePlan } from "../dialogs/plan.ts";
import { Quotes } from "../dialogs/reach.tsx";
import { type Fields, Form } from "../form.tsx";
import type { Here } from "../here.ts";
import { Notice } from "../notice.tsx";
import { announce } from "../outcome.tsx";
import { counted, numeral, validityOf } from "../wording.ts";

/** A dry run, and what it was asked. */
interface Trial {
  options: { again: true; instructions?: string; session?: string };
  replay: Replay;
}

export function Extraction(here: Here): VNode {
  const { space, grant, progress, news } = here;
  if (!progress) return <p class="loading">Loading…</p>;
  if (!progress.extraction) {
    return (
      <Notice title="This store has no language model">
        <p>
          Set <code>ANNALIST_CHAT_URL</code> and <code>ANNALIST_CHAT_MODEL</code> for the server.
        </p>
      </Notice>
    );
  }
  if (!hasRole(grant, "write")) return <Notice title="Trying extraction again needs a token with the write role" />;
  // A dry run is too costly to make again unasked, so an erasure drops it.
  return <Trying key={news.erasuresIn(space.name)} {...here} />;
}

function Trying(here: Here): VNode {
  const { space } = here;
  const [trial, setTrial] = useState<Trial>();

  async function tryAgain({ instructions, session }: Fields): Promise<void> {
    setTrial(undefined);
    const options = {
      again: true,
      instructions: instructions?.trim() || undefined,
      session: session?.trim() || undefined,
    } as const;
    const replay = await space.extract({ ...options, dryRun: true });
    checkFinished(replay);
    setTrial({ options, replay });
  }
  return (
    <section aria-label="Extraction" class="narrow">
      <div class="panel padded">
        <p>
          The language model reads the turns of <bdi>{space.name}</bdi> again, and you see how the facts would differ.
          Nothing changes until you adopt that.
        </p>
        <Form verb="Try again" submit={tryAgain}>
          <label>
            Instructions, if not the store's own
            <textarea name="instructions" rows={3} />
          </label>
          <label>
            One session, if not all
            <input name="session" autocomplete="off" />
          </label>
        </Form>
      </div>
      {trial && (
        <>
          <h2>The model read {counted(trial.replay.turns, "turn")}</h2>
          <div class="panel padded">
            <Difference {...trial.replay} />
            <Quotes title="Declined" texts={trial.replay.declined.map(({ text, why }) => `${text} (${why})`)} />
            <Quotes
              title="Turns that were passed over, and keep their facts"
              texts={trial.replay.failures.map(({ session, message }) => `${session}: ${message}`)}
            />
            {editsOf(trial.replay).some(([, texts]) => texts.length > 0) && (
              <div class="actions">
                <Opener label="Adopt">
                  <Adoption {...here} {...trial} onAdopted={() => setTrial(undefined)} />
                </Opener>
              </div>
            )}
          </div>
        </>
      )}
    </section>
  );
}

/** It goes by the answers that the model gave in the dry run, so the model is not asked again. */
function Adoption({
  space,
  toNow,
  options,
  replay: { answers },
  onAdopted,
}: Here & Trial & { onAdopted(): void }): VNode {
  const plan = usePlan(async () => checkFinished(await space.extract({ ...options, answers, dryRun: true })), editsOf);
  async function adopt({ reason }: Fields): Promise<void> {
    const { revision } = await plan.confirm();
    checkFinished(await space.extract({ ...options, answers, reason: reason?.trim() || undefined }));
    announce({ title: "Adopted", details: <p>A rollback to revision {numeral(revision)} undoes it.</p> });
    onAdopted();
    toNow();
  }
  return (
    <Dialog title={`Adopt these facts in ${space.name}`} verb="Adopt" submit={adopt}>
      <Await answer={plan}>{(replay) => <Difference {...replay} />}</Await>
      <ReasonField />
    </Dialog>
  );
}

function checkFinished(replay: Replay): Replay {
  const failure = replay.failures.find(({ turn }) => turn === undefined);
  if (failure) throw new Error(`Nothing was changed, because the reading did not finish: ${failure.message}`);
  return replay;
}

function editsOf({ added, changed, dropped }: Replay): [title: string, texts: string[]][] {
  const line = (fact: Replay["added"][number]): string => `${fact.text} (${validityOf(fact)})`;
  return [
    ["Added", added.map(line)],
    ["Changed", changed.map(({ before, after }) => `${line(before)} → ${line(after)}`)],
    ["Dropped", dropped.map(line)],
  ];
}

function Difference(replay: Replay): VNode {
  const edits = editsOf(replay).filter(([, texts]) => texts.length > 0);
  return (
    <>
      {edits.length === 0 && <p>The facts come out the same.</p>}
      {edits.map(([title, texts]) => (
        <Quotes key={title} title={`${title}: ${counted(texts.length, "fact")}`} texts={texts} />
      ))}
    </>
  );
}
