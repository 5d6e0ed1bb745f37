import {
  type Content,
  compact,
  type Draft,
  fingerprint as fingerprintsOf,
  label,
  millis,
  type Patch,
  type Provenance,
  type Step,
  unlessEmpty,
  type Version,
} from "@annalist/core";
import type { Context, Reader, Stream } from "../../kernel/index.ts";
import { asksToForget, obeying } from "../forgetting/obey.ts";
import { EarlierImports, fingerprintOf } from "./earlier-imports.ts";
import {
  type Change,
  type ChangePlan,
  forgetting,
  GONE,
  IMPORTED,
  type ImportRun,
  lastImportOf,
  type Outcome,
  revising,
  runChanges,
} from "./import-run.ts";
import { obeyStored } from "./stored-requests.ts";

/** A memory from elsewhere, with a `source.fingerprint`. */
export interface ImportItem {
  draft: Draft & Pick<Content, "imported">;
  /** Its id, if it comes from a snapshot of ours, which may be of this very space. */
  original?: string;
  /** The fingerprints that it had in releases that read it differently. */
  formers?: string[];
  /** The fingerprints that it had in releases that left a secret in it. */
  unredacted?: string[];
  /** Why it must not be remembered, so that what an earlier import made of it is forgotten. */
  retracted?: "deleted" | "withheld" | "misread";
  /** Set if what it says is no one's request, whatever its words. */
  asksNothing?: boolean;
  /** Set if its file has gone back to it, as opposed to being an older file. */
  returns?: boolean;
  /** The memory whose place it takes in its file: whether that is the same paragraph, or at least has its words. */
  successorOf?: { id: string; isSame: boolean; hasSameWords: boolean };
  /** The paths that its note had before. */
  formerFiles?: string[];
}

export interface ImportResult {
  /** One for each item. */
  outcomes: Outcome[];
  /** How many requests to forget were obeyed. */
  requests: number;
}

/**
 * Remembers the items that have not been imported before. One that has changed at the source supersedes its earlier self,
 * and one that is only read better now revises it. A memory that was changed here stays as it is.
 */
export async function importMemories(
  context: Context,
  space: Stream,
  items: ImportItem[],
  run: ImportRun,
): Promise<ImportResult> {
  const obeys = !items.some(({ asksNothing }) => asksNothing);
  const { submit } = obeys ? obeying(context, { arePast: true }) : context;
  const { outcomes, effective } = await runChanges(
    { ...context, submit },
    space,
    { ...run, reason: IMPORTED },
    (reader) => planFor(reader, items),
  );
  if (!obeys) return { outcomes, requests: 0 };
  const drafts = items.flatMap(({ draft, retracted }) => (retracted ? [] : draft));
  const late = await obeyStored(context, space, drafts, run);
  return { outcomes, requests: effective.filter(asksToForget).length + late };
}

async function planFor(reader: Reader, items: ImportItem[]): Promise<ChangePlan> {
  const labels = items.flatMap(allFingerprintsOf).map(label.imported);
  const earlier = await reader.find({ labels });
  const known = new Set(earlier.map(({ content }) => fingerprintOf(content)));
  const successorIds = earlier.flatMap(({ standing, content }) => (!content.key && standing.supersededBy) || []);
  const successors = await reader.find({ ids: successorIds });
  const made = new EarlierImports(earlier, [...earlier, ...successors.filter((it) => fingerprintOf(it.content))]);
  const ids = items.flatMap(({ original, successorOf }) => original ?? successorOf?.id ?? []);
  const named = new Map((await reader.find({ ids })).map((it) => [it.standing.id, it]));
  const erased = await reader.erasedAmong(() => items.flatMap(namesOf));
  const planned = new Set<string>();

  async function changeOf(item: ImportItem): Promise<Change> {
    const { draft, original = "", formers = [], unredacted = [], retracted, returns, successorOf } = item;
    const fingerprint = fingerprintOf(draft);
    const isErased = erased.size > 0 && namesOf(item).some((name) => erased.has(name));
    const exposed = unredacted.find((it) => known.has(it));
    const takeFormer = (): Version | undefined =>
      formers.reduce<Version | undefined>((it, former) => it ?? made.take(former), undefined);
    if (retracted) {
      const versions = [...made.takeAll(fingerprint), takeFormer() ?? [], made.take(exposed) ?? []].flat();
      return versions.length === 0 && isErased ? { outcome: "erased" } : retraction(reader, versions, retracted);
    }
    if (isErased) return { outcome: "erased" };
    if (named.has(original)) return { outcome: "present" };
    // 9fdb9eb made a fact of each row that repeated a message.
    async function withoutRepetition(): Promise<Change> {
      const copy = draft.kind === "episodic" && takeFormer();
      return copy ? retraction(reader, [copy], "misread") : { outcome: "present" };
    }
    if (planned.has(fingerprint)) return withoutRepetition();
    planned.add(fingerprint);

    const own = made.take(fingerprint);
    const isFormer = own && [exposed, ...formers].includes(fingerprintOf(own.content));
    const { steps: repetitions = [] } = own && !isFormer && !exposed ? await withoutRepetition() : {};
    const copies = [...made.takeCopies(own).map(forgetAlone), ...repetitions];
    const isUnchanged = own && fingerprintOf(own.content) === fingerprint && !(returns && own.standing.supersededBy);
    if (isUnchanged)
      return copies.length > 0 ? { outcome: "forgotten", steps: copies } : confirmation(reader, own, item);
    if (known.has(fingerprint) && !returns) return { outcome: "present" };

    const misread = isFormer ? own : exposed ? made.take(exposed) : takeFormer();
    if (exposed && (!misread || fingerprintOf(misread.content) !== exposed)) return { outcome: "present" };
    if (misread) return rereading(reader, misread, draft, "revised");

    const old = named.get(successorOf?.id ?? "") ?? own;
    const remember: Step = { type: "remember", draft };
    if (!old) return { outcome: "imported", steps: [remember] };
    const isOurs = await lastImportOf(reader, old);
    // That one paragraph is an edit of another is a guess, so it keeps nothing out.
    const isSure = old === own || successorOf?.isSame || successorOf?.hasSameWords || draft.key !== undefined;
    if (!isOurs && isSure) return { outcome: "kept" };
    if (!isOurs || old.standing.forgotten) return { outcome: "imported", steps: [remember] };
    if (old !== own && successorOf?.isSame)
      return rereading(reader, old, draft, draft.imported?.block ? "renamed" : "revised");
    return {
      outcome: "replaced",
      steps: [{ ...remember, draft: { ...draft, supersedes: [old.standing.id] } }, ...copies],
    };
  }

  const changes: Change[] = [];
  for (const item of items) changes.push(await changeOf(item));
  const steps = requestsLast(changes.flatMap(({ steps = [] }) => steps));
  return {
    changes,
    steps,
    dependsOn: [...labels, ...earlier.map(({ standing }) => standing.id), ...successorIds, ...ids],
  };
}

async function retraction(reader: Reader, versions: Version[], why: ImportItem["retracted"]): Promise<Change> {
  const steps: Step[] = [];
  let outcome: Outcome = "absent";
  for (const version of versions) {
    if (why === "withheld" && version.content.imported?.withheld) continue;
    if (!(await lastImportOf(reader, version)))
      outcome = version.standing.forgotten && why !== "misread" ? outcome : "kept";
    else if (version.standing.forgotten) continue;
    else steps.push(...(why === "misread" ? [forgetAlone(version)] : await forgetting(reader, version)));
  }
  return steps.length > 0 ? { outcome: "forgotten", steps } : { outcome };
}

/** An item that says what it said. Its memory comes back if an import forgot it, and learns of a file that has it too. */
async function confirmation(reader: Reader, version: Version, { draft, returns }: ImportItem): Promise<Change> {
  const { standing, content } = version;
  // Each export of a chat repeats all its turns, under a name of its own.
  const isNewFile =
    content.kind !== "episodic" && draft.imported?.files?.some((file) => !content.imported?.files?.includes(file));
  const last = (standing.forgotten || isNewFile) && (await lastImportOf(reader, version));
  if (!last) return { outcome: "present" };
  const update = revising(version, { imported: joined(content.imported, draft.imported) });
  if (!standing.forgotten) return { outcome: "present", steps: [update] };
  const isBack = last === GONE || returns || draft.imported?.withheld;
  return isBack
    ? { outcome: "restored", steps: [{ type: "reinstate", id: standing.id }, update] }
    : { outcome: "present" };
}

/** Gives a memory the present reading of its item. */
async function rereading(reader: Reader, old: Version, draft: ImportItem["draft"], outcome: Outcome): Promise<Change> {
  const { standing, content } = old;
  if (standing.forgotten || !(await lastImportOf(reader, old))) return { outcome: "present" };
  // A correction cannot move a turn into a session.
  const hadNoChat = old.session === undefined || draft.speaker !== content.speaker;
  if (hadNoChat && draft.session !== undefined && draft.session !== old.session) {
    return { outcome: "replaced", steps: [{ type: "remember", draft }, forgetAlone(old)] };
  }
  const step = revising(old, { ...patchOf(draft), imported: joined(content.imported, draft.imported) });
  const saysTheSame = outcome === "revised" && saidIn(fingerprintOf(content)) === saidIn(fingerprintOf(draft));
  if (!saysTheSame) return { outcome, steps: [step] };
  return { outcome: "present", steps: draft.imported?.files ? [step] : [] };
}

/** An export may list its newest chat first, and a request can take only what is stored by its turn. */
function requestsLast(steps: Step[]): Step[] {
  const draftOf = (step: Step): Partial<Draft> => (step.type === "remember" ? step.draft : {});
  const requests = steps.filter(asksToForget).map(draftOf);
  const askedAt = new Map(requests.map(({ session, validFrom }) => [session, validFrom ? millis(validFrom) : 1]));
  const rankOf = (step: Step): number => askedAt.get(draftOf(step).session) ?? 0;
  return steps.toSorted((a, b) => rankOf(a) - rankOf(b));
}

function forgetAlone({ standing: { id } }: Version): Step {
  return { type: "forget", id, alone: true };
}

function joined(old: Provenance = {}, latest: Provenance = {}): Provenance {
  const files = unlessEmpty([...new Set([old.files ?? [], latest.files ?? []].flat())]);
  return compact({ ...old, ...latest, files });
}

function allFingerprintsOf({ draft, formers = [], unredacted = [] }: ImportItem): string[] {
  return [fingerprintOf(draft), ...formers, ...unredacted];
}

/** All by which an erasure may know an item. */
function namesOf(item: ImportItem): string[] {
  const { imported } = item.draft;
  return [
    ...[...allFingerprintsOf(item), item.original ?? []].flat().map(fingerprintsOf.item),
    ...fingerprintsOf.inFiles(joined(imported, { files: item.formerFiles })),
    ...fingerprintsOf.inForks(item.draft),
  ];
}

/** The part of a fingerprint that stands for what the item said. */
function saidIn(fingerprint: string): string | undefined {
  return fingerprint.split(".")[1];
}

function patchOf({ text, kind, role, speaker, value, relation, tags, metadata, source, validFrom }: Draft): Patch {
  return compact({ text, kind, role, speaker, value, relation, tags, metadata: metadata ?? null, source, validFrom });
}
