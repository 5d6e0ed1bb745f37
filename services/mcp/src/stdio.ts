import { isPlainObject, tryJson } from "@annalist/core";
import {
  INVALID_REQUEST,
  type JSONRPCMessage,
  PARSE_ERROR,
  parseJSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/server";
import { linesOf } from "./lines.ts";

export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;

/**
 * Messages on standard input and output, one to a line. The SDK's own transport closes at a message that is too long,
 * leaves a malformed one unanswered, and drops the requests in hand when the input ends.
 */
export class StdioTransport implements Transport {
  onmessage?: Transport["onmessage"];
  readonly #warn: (message: string) => void;

  constructor(warn: (message: string) => void) {
    this.#warn = warn;
  }

  // The streams belong to the process.
  async start(): Promise<void> {}
  async close(): Promise<void> {}

  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve) => process.stdout.write(serializeMessage(message), () => resolve()));
  }

  /** Delivers messages until the input ends. */
  async read(): Promise<void> {
    for await (const line of linesOf(process.stdin, MAX_MESSAGE_BYTES)) {
      if (typeof line === "string" && line.trim() === "") continue;
      const json = tryJson(String(line));
      const message = messageIn(json);
      if (typeof line !== "string") {
        this.#refuse(json, INVALID_REQUEST, `too_large: the message exceeds the limit of ${MAX_MESSAGE_BYTES} bytes`);
      } else if (message) this.onmessage?.(message);
      else if (json === undefined) this.#refuse(json, PARSE_ERROR, "invalid: the line is not JSON");
      else this.#refuse(json, INVALID_REQUEST, "invalid: the line is not a single JSON-RPC 2.0 message");
    }
  }

  /** It also warns, since a client may not show an error that has no id. */
  #refuse(json: unknown, code: number, message: string): void {
    const id =
      isPlainObject(json) && (typeof json.id === "string" || typeof json.id === "number") ? json.id : undefined;
    this.#warn(message);
    void this.send({ jsonrpc: "2.0", id, error: { code, message } });
  }
}

function messageIn(json: unknown): JSONRPCMessage | undefined {
  try {
    return parseJSONRPCMessage(json);
  } catch {
    return undefined;
  }
}
