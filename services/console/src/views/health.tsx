import type { VNode } from "preact";
import { Await, useAnswer } from "../answer.tsx";
import type { Here } from "../here.ts";
import { counted, numeral } from "../wording.ts";

/** The log's verification and the read models' lag. Both are of the whole space today, wherever the slider is. */
export function Health({ space, progress }: Here): VNode {
  const verification = useAnswer(() => space.verify(), []);
  const lags = {
    Memories: progress?.memories.lag,
    Search: progress?.search.lag,
    Embeddings: progress?.embeddings.lag,
  };
  return (
    <div class="columns even">
      <section>
        <h2>Hash chain</h2>
        <div class="panel padded">
          <Await answer={verification}>
            {({ problem, revision, head, withheld }) => (
              <>
                <div class="split">
                  <p role="status">
                    <span class={`badge ${problem ? "bad" : "good"}`}>{problem ? "damaged" : "verified"}</span>{" "}
                    {problem?.message ?? `up to revision ${numeral(revision)}`}
                  </p>
                  <button type="button" onClick={verification.again}>
                    Verify again
                  </button>
                </div>
                <p class="muted small">
                  Head <code>{head}</code>
                </p>
                {withheld > 0 && <p>The content of {counted(withheld, "memory", "memories")} is withheld.</p>}
              </>
            )}
          </Await>
        </div>
      </section>
      <section>
        <h2>Projector lag</h2>
        <dl class="panel padded figures">
          {Object.entries(lags).map(([projection, lag]) => (
            <div key={projection}>
              <dt class="muted small">{projection}</dt>
              <dd>{lag === undefined ? "–" : lag === 0 ? "up to date" : `${numeral(lag)} behind`}</dd>
            </div>
          ))}
        </dl>
      </section>
    </div>
  );
}
