import { useLayoutEffect, useReducer } from "preact/hooks";

/** A value that outlives any one page. `use` gives it to a component, and draws that again when it changes. */
export interface Shared<T> {
  get(): T;
  set(value: T): void;
  use(): T;
}

export function shared<T>(value: T): Shared<T> {
  const readers = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const redraw of readers) redraw();
    },
    use() {
      const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
      useLayoutEffect(() => {
        readers.add(redraw);
        return () => void readers.delete(redraw);
      }, []);
      return value;
    },
  };
}
