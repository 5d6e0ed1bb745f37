/**
 * Wraps a store's ports so that they count their work: one for each call, and one for each item that it gives.
 * Pass `faults` to `storeOn`, and `workOf` then says how much some action took.
 */
export function countedPorts() {
  let work = 0;
  function count(result) {
    work += 1 + (result?.length ?? result?.size ?? 0);
    return result;
  }
  async function* countPages(pages) {
    for await (const page of pages) yield count(page);
  }
  const counting = (port) =>
    new Proxy(port, {
      get(target, name) {
        if (typeof target[name] !== "function") return target[name];
        return (...given) => {
          const result = target[name](...given);
          return result[Symbol.asyncIterator] ? countPages(result) : result.then(count);
        };
      },
    });
  return {
    faults: ({ log, keys, memories, search }) => ({
      log: counting(log),
      keys: counting(keys),
      memories: counting(memories),
      search: counting(search),
    }),
    async workOf(action) {
      const before = work;
      await action();
      return work - before;
    },
  };
}
