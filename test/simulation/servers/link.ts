/** One process's way to the servers. A simulation puts its delays and faults here. */
export interface Link {
  /** `pause` marks a point within the work at which others may act, or the request may fail half done. */
  request<T>(label: string, work: (pause: () => Promise<void>) => T | Promise<T>): Promise<T>;
}

export const DIRECT: Link = { request: async (_, work) => work(async () => {}) };

export const below = (count: number) => Math.floor(Math.random() * count);
export const chance = (share: number) => Math.random() < share;
export const oneOf = <T>(items: T[]) => items[below(items.length)];
