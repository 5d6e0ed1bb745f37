import type { ComponentChildren, VNode } from "preact";

interface Props {
  title: string;
  /** With none, it is an empty state. */
  tone?: "good" | "warn" | "bad";
  children?: ComponentChildren;
}

export function Notice({ title, tone, children }: Props): VNode {
  return (
    <div class={`notice ${tone ?? "empty"}`} role={tone === "bad" ? "alert" : "status"}>
      <strong>{title}</strong>
      {children}
    </div>
  );
}
