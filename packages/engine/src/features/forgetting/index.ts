// A person's requests to forget. Extraction lists `observe`, to which it adds an option.

import { compact, type Output, type Request, unlessEmpty } from "@annalist/core";
import type { Context, Stream } from "../../kernel/index.ts";
import { observe as storeTurns } from "../chat/observe.ts";
import type { Chatting } from "../chat/recent-chats.ts";
import { obeying } from "./obey.ts";

/** Chat's own, with the requests in its new turns obeyed. */
export async function observe(
  context: Context & Chatting,
  space: Stream,
  request: Omit<Request<"observe">, "extract">,
): Promise<Output<"observe">> {
  const { submit, requests } = obeying(context);
  const observed = await storeTurns({ ...context, submit }, space, request);
  return compact({ ...observed, requests: unlessEmpty(requests) });
}
