/** Splits items, in order, into runs whose sizes add up to no more than `limit`. A larger item goes alone. */
export function* inRuns<T>(items: T[], limit: number, sizeOf: (item: T) => number = () => 1): Generator<T[]> {
  let [run, total] = [[] as T[], 0];
  for (const item of items) {
    const size = sizeOf(item);
    if (run.length > 0 && total + size > limit) {
      yield run;
      [run, total] = [[], 0];
    }
    run.push(item);
    total += size;
  }
  if (run.length > 0) yield run;
}
