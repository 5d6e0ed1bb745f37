import type { Memory } from "@annalist/client";
import { isUntrusted } from "@annalist/core";
import type { ComponentChildren, VNode } from "preact";
import { linkTo } from "./address.ts";
import { dayOf, validityOf } from "./wording.ts";

const EXCERPT = 400;

/** Enough of a text for a list. Laying out a page of whole documents would stall the browser. */
export function excerptOf(text: string): string {
  return text.length > EXCERPT ? `${text.slice(0, EXCERPT).toWellFormed()}…` : text;
}

export function MemoryRow({ memory, children }: { memory: Memory; children?: ComponentChildren }): VNode {
  return (
    <li>
      <a class="stored whole-row excerpt" href={linkTo({ view: "memory", id: memory.id })}>
        {excerptOf(memory.text)}
      </a>
      <Badges memory={memory} />
      {children}
    </li>
  );
}

export function Badges({ memory, status = memory.status }: { memory: Memory; status?: string }): VNode {
  const { key, kind, pinned, speaker, role, tags = [], validFrom } = memory;
  return (
    <p class="badges muted small">
      {status !== "active" && <span class="badge warn">{status}</span>}
      {isUntrusted(memory) && <span class="badge bad">untrusted</span>}
      {key && <bdi class="badge key">{key}</bdi>}
      {pinned && <span class="badge">pinned</span>}
      <span>{kind}</span>
      {(speaker ?? role) && <bdi>{speaker ?? role}</bdi>}
      <span>{kind === "episodic" ? dayOf(validFrom) : validityOf(memory)}</span>
      {tags.map((tag) => (
        <bdi key={tag}>#{tag}</bdi>
      ))}
    </p>
  );
}
