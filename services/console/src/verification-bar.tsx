import type { VNode } from "preact";
import { hrefOf } from "./address.ts";
import { eventsIn, type Verifying } from "./verification.ts";
import { counted, countedMemories, numeral, timeOf } from "./wording.ts";

const MOST_NAMED = 10;

interface Props {
  verifying: Verifying;
  /** For one space: its latest revision. */
  head?: number;
}

/** Says how far the log can be trusted. It is about the whole log today, wherever the slider is. */
export function VerificationBar({ verifying, head }: Props): VNode {
  const { last, waiting, damage, now } = verifying;
  const spaces = last?.spaces ?? [];
  const losses = spaces
    .filter(({ ok, withheld }) => ok && withheld > 0)
    .map(({ space, withheld }) => ({
      space,
      message: `${space}: the content of ${countedMemories(withheld)} is gone, and no erasure in the log accounts for it`,
    }));
  const findings = [...damage, ...losses];
  const [tone, verdict, detail] =
    damage.length > 0
      ? ["bad", "damaged"]
      : losses.length > 0
        ? ["warn", "content missing"]
        : verdictOf(verifying, head);
  return (
    <section class={`verification ${tone}`} aria-label="Verification">
      <div role={findings.length > 0 ? "alert" : undefined}>
        <span class="badge">{verdict}</span> {detail}
        {findings.slice(0, MOST_NAMED).map(({ space, message }) => (
          <a key={message} class="stored finding" href={hrefOf({ space, view: "log" })}>
            {message}
          </a>
        ))}
        {findings.length > MOST_NAMED && <p>And {counted(findings.length - MOST_NAMED, "more space")}</p>}
      </div>
      {last && <span class="muted">Checked {timeOf(last.at)}</span>}
      <button type="button" class="link" aria-disabled={waiting} onClick={now}>
        {waiting ? "Verifying…" : last ? "Verify again" : "Verify"}
      </button>
    </section>
  );
}

/** The tone, verdict and detail for a log in which nothing wrong has been found. */
function verdictOf({ last, error, waiting }: Verifying, head: number | undefined): [string, string, string?] {
  if (error !== undefined) return ["warn", "not verified", "The last check did not finish."];
  if (!last) return ["", "not verified", waiting ? "" : "There is so much here that it is checked only when you ask."];
  const events = eventsIn(last.spaces);
  if (events === 0 && !head) return ["", "nothing to verify"];
  if (head === undefined)
    return ["good", "verified", `${counted(events, "event")} in ${counted(last.spaces.length, "space")}`];
  const newer = head > events ? `, but not yet the ${counted(head - events, "newer event")}` : "";
  return [newer ? "" : "good", "verified", `up to revision ${numeral(events)}${newer}`];
}
