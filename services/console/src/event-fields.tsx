import { iso, millis } from "@annalist/core";
import type { VNode } from "preact";
import type { Address } from "./address.ts";
import { Field, TimeField } from "./field.tsx";

/** The fields by which a traced answer, or any event, is found. */
export function EventFields({ request, since, until }: Address): VNode {
  return (
    <>
      <TimeField label="From (UTC)" edge="first" value={since} sets="since" />
      <TimeField label="Until (UTC)" edge="last" value={until} sets="until" />
      <Field label="Request id" value={request} read={(request) => ({ request })} />
    </>
  );
}

/** What those fields ask of the API, whose period leaves out its end. */
export function eventFilterOf({ request, since, until }: Address): { requestId?: string; from?: string; to?: string } {
  const last = millis(until ?? "");
  return { requestId: request, from: since, to: Number.isNaN(last) ? until : iso(last + 1) };
}
