import { hash } from "node:crypto";

/** A label as read models store it, so that no key name or text is in their files. */
export function hashLabel(space: string, label: string): string {
  return hash("sha256", `${space}\n${label}`, "base64url").slice(0, 22);
}
