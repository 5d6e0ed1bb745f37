/** How far each kind of background work has got. One that is lost costs only time, since the work then starts again. */
export interface Bookmarks {
  /** Work on the whole store has the empty text for its space. */
  get(space: string, name: string): Promise<unknown>;
  /** The value is JSON. */
  set(space: string, name: string, value: unknown): Promise<void>;
  /** The same for some names at once, in one request. */
  setAll(space: string, values: [name: string, value: unknown][]): Promise<void>;
  /** Sets a text, atomically, unless the bookmark is no longer `expected`. Says whether it did. */
  replace(space: string, name: string, expected: string | undefined, value: string): Promise<boolean>;
  clear(space: string): Promise<void>;
}
