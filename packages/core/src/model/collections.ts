/** Appends an item to the group under a key, and starts the group if there is none. */
export function addToGroup<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Splits items, in order, wherever one does not continue the one before it. */
export function splitRuns<T>(items: T[], continues: (item: T, previous: T) => boolean): [T, ...T[]][] {
  const starts = items.flatMap((item, index) => (index > 0 && continues(item, items[index - 1] as T) ? [] : index));
  return starts.map((start, run) => items.slice(start, starts[run + 1]) as [T]);
}

/** Splits items, in order, into runs whose sizes add up to no more than `limit`. A larger item goes alone. */
export function* inRuns<T>(items: T[], limit: number, sizeOf: (item: T) => number = () => 1): Generator<T[]> {
  let run: T[] = [];
  let total = 0;
  for (const item of items) {
    const size = sizeOf(item);
    if (run.length > 0 && total + size > limit) {
      yield run;
      run = [];
      total = 0;
    }
    run.push(item);
    total += size;
  }
  if (run.length > 0) yield run;
}

/** Gives `undefined` for a list or an object that has nothing in it. */
export function unlessEmpty<T extends object>(collection: T): T | undefined {
  return Object.keys(collection).length > 0 ? collection : undefined;
}

export function highest<T>(items: T[], measure: (item: T) => number, least = 0): number {
  return items.reduce((most, item) => Math.max(most, measure(item)), least);
}
