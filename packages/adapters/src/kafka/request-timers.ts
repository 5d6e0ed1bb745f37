import RequestQueue from "kafkajs/src/network/requestQueue/index.js";

// Each connection of kafkajs 2.2.4 polls for queued requests every millisecond, with a negative delay that Node warns of,
// and for overdue ones every 100 ms. No option stops the first, and the only one for the second turns timeouts off.
// So its queue is mended here, which is why the dependency's version is exact.

const queue = RequestQueue.prototype;
const { scheduleCheckPendingRequests, sendSocketRequest } = queue;

/** Has a connection keep a timer only for a request that is queued or unanswered. */
export function stopIdleTimers(): void {
  queue.scheduleCheckPendingRequests = function () {
    if (this.pending.length > 0) scheduleCheckPendingRequests.call(this);
  };

  queue.scheduleRequestTimeoutCheck = () => {};
  queue.sendSocketRequest = function (request) {
    sendSocketRequest.call(this, request);
    if (!request.expectResponse || !this.enforceRequestTimeout) return;
    const timer = setTimeout(() => request.timeoutRequest(), request.requestTimeout);
    for (const outcome of ["resolve", "reject"] as const) {
      const settle = request.entry[outcome];
      request.entry[outcome] = (value) => {
        clearTimeout(timer);
        settle(value);
      };
    }
  };
}
