import type { Memory } from "@annalist/client";
import { isUntrusted } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import { type Address, linkTo } from "./address.ts";
import { dayOf, validityOf } from "./wording.ts";
import { type Marks, Words } from "./words.tsx";

const EXCERPT = 400;

/** Enough of a text for a list. Laying out a page of whole documents would stall the browser. */
export function excerptOf(text: string, length = EXCERPT): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

interface Props {
  memory: Memory;
  /** Whether it shows at the page's moment, where the API has said. */
  state?: string;
  marks?: Marks;
  /** The moment at which its page opens, if that is not this page's. */
  at?: Address;
  children?: ComponentChildren;
}

export function MemoryRow({ memory, state, marks, at, children }: Props): VNode {
  return (
    <li>
      <a
        class={`stored whole-row ${marks?.passage ? "" : "excerpt"}`}
        href={linkTo({ space: memory.space, view: "memory", id: memory.id, ...at })}
      >
        <Words text={memory.text} marks={marks} length={EXCERPT} />
      </a>
      <Badges {...{ memory, state, marks }} />
      {children}
    </li>
  );
}

const STATES: Record<string, string> = { future: "not yet true", partly: "true for part of that day" };

type Marked = Pick<Props, "memory" | "state" | "marks">;

/** Whatever keeps a memory from being taken at its word. Nothing, for one that is current and trusted. */
export function Warnings({ memory, state = memory.status, marks = {} }: Marked): VNode {
  const { outdatedBy, outdatedPassages, rejected } = marks;
  return (
    <>
      {state !== "current" && state !== "active" && (
        <span class="badge warn">{rejected ? "rejected" : (STATES[state] ?? state)}</span>
      )}
      {isUntrusted(memory) && <span class="badge bad">untrusted</span>}
      {outdatedBy && <span class="badge warn">{outdatedPassages ? "partly outdated" : "outdated"}</span>}
    </>
  );
}

export function Badges(marked: Marked): VNode {
  const { memory } = marked;
  const { key, kind, pinned, speaker, role, tags = [], validFrom, expiresAt } = memory;
  return (
    <p class="badges muted small">
      <Warnings {...marked} />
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
