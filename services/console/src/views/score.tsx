import type { Hit } from "@annalist/client";
import type { VNode } from "preact";

/** What each signal of `why` means. */
const SIGNALS: Record<string, string> = {
  keywords: "shared words",
  semantic: "similar meaning",
  neighbours: "nearby turns match",
  session: "its session matches",
  date: "the date asked about",
  graph: "a related entity",
  speaker: "the speaker named",
  statement: "the speaker, of themselves",
  role: "the assistant's, unasked",
  length: "a fuller turn",
  importance: "importance",
  variety: "after others of its session",
  usage: "used before",
  recency: "recency",
  update: "updates a turn that matched",
  order: "first or last in time",
  reranker: "the reranker",
};

/** The signals of some hits side by side, each under its title. */
export function Comparison({ hits }: { hits: [title: string, hit: Hit][] }): VNode {
  const signals = [...new Set(hits.flatMap(([, { why }]) => Object.keys(why)))];
  const row = (title: string, figureOf: (hit: Hit) => number): VNode => (
    <tr key={title}>
      <th scope="row">{title}</th>
      {hits.map(([name, hit]) => (
        <td key={name}>{figureOf(hit).toFixed(2)}</td>
      ))}
    </tr>
  );
  return (
    <table class="panel comparison small">
      <thead>
        <tr>
          <th scope="col">Signal</th>
          {hits.map(([title]) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{signals.map((signal) => row(SIGNALS[signal] ?? signal, ({ why }) => why[signal] ?? 0))}</tbody>
      <tfoot>
        {row("Score", ({ score }) => score)}
        {row("Relevance", ({ relevance }) => relevance)}
      </tfoot>
    </table>
  );
}

/** A hit's score as the sum of its signals, drawn against the best score of the same search. */
export function Score({ hit: { score, why }, best }: { hit: Hit; best: number }): VNode {
  const shares = Object.entries(why)
    .filter(([, share]) => Math.abs(share) >= 0.005)
    .sort(([, a], [, b]) => b - a);
  return (
    <div class="score small">
      <strong>{score.toFixed(2)}</strong>
      <div class="bar" aria-hidden="true">
        {shares.map(([signal, share]) => (
          <i key={signal} data-signal={signal} style={{ width: `${Math.max(0, (100 * share) / Math.abs(best))}%` }} />
        ))}
      </div>
      <ul class="muted" aria-label="What the score is made of">
        {shares.map(([signal, share]) => (
          <li key={signal} data-signal={signal}>
            {SIGNALS[signal] ?? signal} {share.toFixed(2)}
          </li>
        ))}
      </ul>
    </div>
  );
}
