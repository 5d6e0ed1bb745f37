import {
  type Backend,
  type Damaged,
  type Declaration,
  operations,
  parse,
  Store,
  spaceName,
  storeOperations,
} from "@annalist/core";
import { AnnalistError, type MemoryOptions } from "@annalist/library";
import { type Engine, MemoryStore, missingStore, openEngine, progressBar } from "@annalist/library/internal";
import type { OptionValues } from "commander";
import { agentsLocation, locate, withFullSpaceNames } from "./location.ts";
import { printPages } from "./pages.ts";
import { note, print } from "./terminal.ts";
import { count } from "./views.ts";

type IfMissing = "create" | "refuse";

/** What a command does. With only a `view`, it calls its operation and shows the result. */
export interface Behaviour<Output, Result> {
  /** What to do if the folder has no store. The default is to make one and say so. */
  ifMissing?: IfMissing;
  /** Set if, with no space named and no store in the working directory, it is about the coding agents' store. */
  orAgents?: true;
  /** Fills in arguments that were left out, before the store is chosen. */
  defaults?(input: OptionValues): OptionValues;
  /** Gives the result to show, or nothing if it has shown its own. */
  run?(invocation: Invocation<Output>): Promise<Result | undefined>;
  /** The field that has a page's items. Without --limit, every page is read and shown. */
  pages?: NoInfer<keyof Result & string>;
  /** What belongs beside a result. It goes to standard error, so that the result can be piped. */
  notes?(result: NoInfer<Result>): string[];
  /** How a result reads without --json. If that gives no line, `ifEmpty` is printed. */
  view?(result: NoInfer<Result>, input: OptionValues): string[];
  ifEmpty?: string;
  /** How much to embed once a write is reported, since this process will not be there to do so later. */
  embeds?: "briefly" | "all";
  /** Throws if the result, which has been shown, reports a failure. */
  check?(result: NoInfer<Result>, hasWarned: boolean): void;
}

export interface Invocation<Output = unknown> {
  /** The command's arguments and flags, by the names of the library's options. */
  input: OptionValues;
  json: boolean;
  /** Calls the command's operation. For an operation on one space, `input.space` names it. */
  call(input: OptionValues): Promise<Output>;
  /** Opens the store, which is closed when the command ends. */
  store(ifMissing?: IfMissing, options?: MemoryOptions): Promise<Store>;
  /** The same, for work that cannot be done through the coding agents' server. */
  localStore(): Promise<MemoryStore>;
  /** The same, for work that turns out to be on the coding agents' spaces. */
  agentsStore(): Promise<Store>;
  /** The same, for a server, which brings its own options. */
  engine(options: MemoryOptions): Promise<Engine>;
  /** Prints a result as JSON under --json, else as `lines`. It then throws if the result names damaged spaces. */
  show(result: unknown, lines: () => string[]): Promise<void>;
}

export async function invoke<Output, Result>(
  declaration: Declaration | undefined,
  behaviour: Behaviour<Output, Result>,
  given: OptionValues,
  { dir: chosenDir, json = false }: { dir?: string; json?: boolean },
): Promise<void> {
  const input = withFullSpaceNames({ ...given, ...behaviour.defaults?.(given) });
  let { dir, isRemote } = locate(chosenDir, input, behaviour.orAgents);
  const { pages, notes, view = () => [], ifEmpty, embeds, check } = behaviour;
  let opened: Engine | undefined;
  let missing: string | undefined;
  let hasWarned = false;
  async function open(ifMissing = behaviour.ifMissing, options?: MemoryOptions): Promise<Engine> {
    if (opened) return opened;
    if (isRemote) throw new AnnalistError("invalid", "this command does not work through ANNALIST_URL; give --dir");
    missing = ifMissing === "create" ? undefined : missingStore(dir);
    if (missing && ifMissing === "refuse") throw new AnnalistError("not_found", missing);
    // A local model is worth the wait, even for its download: there is a progress bar, and Ctrl-C. An endpoint may hang.
    const { ANNALIST_WAIT_MS: chosen, ANNALIST_EMBEDDER_URL: endpoint } = process.env;
    const onWarning = (message: string): void => {
      hasWarned = true;
      note(message);
    };
    options ??= {
      waitMs: chosen || endpoint ? undefined : Infinity,
      onWarning,
      onProgress: progressBar(process.stderr),
    };
    opened = await openEngine({ ...options, dir });
    return opened;
  }
  const backend = async (ifMissing?: IfMissing, options?: MemoryOptions): Promise<Backend> =>
    isRemote ? (await import("@annalist/agents")).agentsServer() : open(ifMissing, options);
  const invocation: Invocation<Output> = {
    input,
    json,
    call: async (input) => (await call(await backend(), declaration, input)) as Output,
    store: async (ifMissing, options) => new Store(await backend(ifMissing, options)),
    localStore: async () => new MemoryStore(await open()),
    agentsStore() {
      if (chosenDir === undefined) ({ dir, isRemote } = agentsLocation());
      return invocation.store();
    },
    engine: (options) => open("create", options),
    show: (result, lines) => show(result, json ? undefined : lines()),
  };
  const run = (input: OptionValues): Promise<Result | undefined> =>
    behaviour.run?.({ ...invocation, input }) ?? (invocation.call(input) as Promise<Result | undefined>);

  try {
    const result = await (pages ? printPages(invocation, pages, run, (page) => view(page, input)) : run(input));
    if (result !== undefined) {
      for (const message of notes?.(result) ?? []) note(message);
      const orEmpty = (lines: string[]): string[] => (lines.length === 0 && ifEmpty ? [ifEmpty] : lines);
      await invocation.show(result, () => orEmpty(view(result, input)));
      if (embeds === "briefly")
        await opened?.context.streams
          .named(input.space)
          .then((space) => opened?.context.indexer.takeTurn(space))
          .catch((error) => note(error.message));
      // An import may write to any space, whichever one it was given.
      if (embeds === "all" && !input.dryRun) await opened?.callStore("catchUp", { space: declaration && input.space });
      check?.(result, hasWarned);
    }
    if (missing) note(missing);
  } finally {
    await opened?.close();
  }
}

function call(backend: Backend, declaration: Declaration | undefined, input: OptionValues): Promise<unknown> {
  const nameIn = <Table extends object>(table: Table): keyof Table | undefined =>
    (Object.keys(table) as (keyof Table)[]).find((name) => table[name] === declaration);
  const { space, ...request } = input;
  const [onSpace, onStore] = [nameIn(operations), nameIn(storeOperations)];
  if (onSpace) return backend.call(onSpace, parse(spaceName, space, "space"), request);
  if (onStore) return backend.callStore(onStore, input);
  throw new Error("the command has no operation to call");
}

/** With no `lines`, it prints the result as JSON. */
async function show(result: unknown, lines?: string[]): Promise<void> {
  for (const line of lines ?? [JSON.stringify(result)]) await print(line);
  const { damaged = [], cursor } = result as { damaged?: Damaged; cursor?: string };
  if (cursor && lines) note(`for the next page, add --cursor ${cursor}`);
  if (damaged.length > 0) {
    const lacking = damaged.map(({ message }) => message).join(". ");
    throw new AnnalistError("corrupt", `the result leaves out ${count(damaged.length, "damaged space")}. ${lacking}`);
  }
}
