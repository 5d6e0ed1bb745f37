import type { Memory } from "@annalist/client";
import { isUntrusted } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import { type Address, linkTo } from "./address.ts";
import { dayOf, validityOf } from "./wording.ts";

const EXCERPT = 400;

/** Enough of a text for a list. Laying out a page of whole documents would stall the browser. */
export function excerptOf(text: string, length = EXCERPT): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

interface Props {
  memory: Memory;
  /** Whether it shows at the page's moment, where the API has said. */
  state?: string;
  /** The moment at which its page opens, if that is not this page's. */
  at?: Address;
  children?: ComponentChildren;
}

export function MemoryRow({ memory, state, at, children }: Props): VNode {
  return (
    <li>
      <a class="stored whole-row excerpt" href={linkTo({ space: memory.space, view: "memory", id: memory.id, ...at })}>
        {excerptOf(memory.text)}
      </a>
      <Badges {...{ memory, state }} />
      {children}
    </li>
  );
}

/** Nothing, for a memory that shows. */
export function StateBadge({ state }: { state: string }): VNode | null {
  if (state === "current" || state === "active") return null;
  return <span class="badge warn">{state === "future" ? "not yet true" : state}</span>;
}

export function Badges({ memory, state = memory.status }: Pick<Props, "memory" | "state">): VNode {
  const { key, kind, pinned, speaker, role, tags = [], validFrom, expiresAt } = memory;
  return (
    <p class="badges muted small">
      <StateBadge state={state} />
      {isUntrusted(memory) && <span class="badge bad">untrusted</span>}
      {key && <bdi class="badge key">{key}</bdi>}
      {pinned && <span class="badge">pinned</span>}
      <span>{kind}</span>
      {(speaker ?? role) && <bdi>{speaker ?? role}</bdi>}
      <span>{kind === "episodic" ? dayOf(validFrom) : validityOf(memory)}</span>
      {expiresAt && <span>expiry {dayOf(expiresAt)}</span>}
      {tags.map((tag) => (
        <bdi key={tag}>#{tag}</bdi>
      ))}
    </p>
  );
}
