declare module "kafkajs-snappy" {
  export default function codec(): unknown;
}

declare module "lz4js" {
  const lz4: { decompress(frame: Uint8Array): Uint8Array };
  export default lz4;
}

/** The parts of kafkajs 2.2.4 that `request-timers.ts` relies on. */
declare module "kafkajs/src/network/requestQueue/index.js" {
  interface SocketRequest {
    entry: { resolve(response: unknown): void; reject(error: unknown): void };
    expectResponse: boolean;
    requestTimeout: number;
    timeoutRequest(): void;
  }

  export default class RequestQueue {
    enforceRequestTimeout: boolean;
    pending: SocketRequest[];
    scheduleCheckPendingRequests(): void;
    scheduleRequestTimeoutCheck(): void;
    sendSocketRequest(request: SocketRequest): void;
  }
}
