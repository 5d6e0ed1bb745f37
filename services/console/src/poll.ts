import { useEffect, useRef } from "preact/hooks";

const POLL_MS = 1_500;

/** Calls something regularly while the tab is in view. A feed would hold one of the six connections that all tabs share. */
export function usePoll(poll: () => void): void {
  const latest = useRef(poll);
  latest.current = poll;
  useEffect(() => {
    const timer = setInterval(() => document.hidden || latest.current(), POLL_MS);
    return () => clearInterval(timer);
  }, []);
}
