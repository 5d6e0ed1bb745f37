import { basename, dirname } from "node:path";
import { AnnalistError, type Imported, type ImportRequest, type Store } from "@annalist/core";
import type { Transcript, Transcripts } from "@annalist/library/internal";
import { OPT_OUT_FILE, type Project, projectOfSession } from "../places.ts";
import { batchesOf, type Entry, messagesOf, missingAmong, sessionName, storedTurns } from "../turns.ts";
import { workingFolderOf } from "./working-folder.ts";

const NO_FOLDER =
  "it does not say which folder it is from; name its space with --space, such as . for this repository's";

/** What a transcript has of one session in one space. */
interface Session {
  space: string;
  name: string;
  cwd: string;
  entries: Entry[];
}

/** Stores what the hooks would have stored of these transcripts, and have not. */
export async function importTranscripts(
  store: Store,
  { found, report }: Transcripts,
  { space: chosen, dryRun }: ImportRequest,
): Promise<Imported> {
  const sessions = sessionsIn(found, chosen, report);
  if (sessions.length === 0 && report.reasons.has(NO_FOLDER)) throw new AnnalistError("invalid", NO_FOLDER);

  const counts = { imported: 0, forgotten: 0 };
  /** Several files may have the same turns, which a dry run must count once. */
  const sent = new Set<string>();
  const redacted = new Set<string>();
  for (const { space: name, name: session, cwd, entries } of sessions) {
    const space = store.space(name);
    const secrets = new Set<string>();
    const all = messagesOf(entries, cwd, [], secrets);
    const missing = missingAmong(all, await storedTurns(space, session));
    const messages = missing.filter(({ id }) => sent.size < sent.add(`${name} ${session} ${id}`).size);
    const present = all.length - messages.length;
    if (present > 0) report.skip("it is there already", "", present);
    if (messages.length > 0) for (const kind of secrets) redacted.add(kind);
    if (dryRun) counts.imported += messages.length;
    for (const batch of dryRun ? [] : batchesOf(messages)) {
      const { results, skipped, requests = [] } = await space.observe({ messages: batch, session });
      const added = results.filter(({ outcome }) => outcome !== "unchanged").length;
      counts.imported += added;
      counts.forgotten += requests.flatMap(({ forgotten }) => forgotten).length;
      if (results.length > added) report.skip("it is there already", "", results.length - added);
      if (skipped > 0) report.skip("it was erased", "", skipped);
    }
  }
  const reasons = [...report.reasons.values()];
  return {
    formats: [...report.formats],
    spaces: new Set(sessions.map(({ space }) => space)).size,
    imported: counts.imported,
    ...(counts.forgotten > 0 && { forgotten: counts.forgotten }),
    skipped: reasons.reduce((sum, { count }) => sum + count, 0),
    reasons,
    warnings: [...report.warnings],
    redacted: [...redacted],
    dryRun,
  };
}

function sessionsIn(transcripts: Transcript[], chosen: string | undefined, report: Transcripts["report"]): Session[] {
  /** The session that first had each entry. A forked session starts with a copy of its parent. */
  const firstIn = new Map<string, string>();

  return transcripts.flatMap((transcript) => {
    const { agent, path, name: file, entries } = transcript;
    const [ownId = ""] = basename(path).split(".");
    const folder = workingFolderOf(transcript);
    const isSubAgent = agent === "cursor" && basename(dirname(path)) === "subagents";
    const startedIn = agent === "claude-code" ? entries[0]?.cwd : undefined;
    const projects = new Map<string | undefined, Project>();
    const sessions = new Map<string, Session>();
    for (const { id, sessionId = ownId, cwd = folder, ...entry } of entries) {
      if (cwd !== undefined && !projects.has(cwd)) projects.set(cwd, projectOfSession(cwd, startedIn));
      const project = projects.get(cwd);
      const [space, name] = [chosen ?? project?.space, sessionName({ name: agent }, sessionId)];
      const identity = JSON.stringify([space, id, { ...entry, at: undefined }]);
      if (id !== undefined && !firstIn.has(identity)) firstIn.set(identity, name);

      if (isSubAgent) report.skip("a sub-agent's message", file);
      else if (project?.hasOptedOut) report.skip(`its repository has opted out, with a file ${OPT_OUT_FILE}`, file);
      else if (space === undefined) report.skip(NO_FOLDER, file);
      else if ((firstIn.get(identity) ?? name) !== name) report.skip("a copy of another session's turn", file);
      else {
        const session = sessions.get(`${space} ${name}`) ?? { space, name, cwd: cwd ?? process.cwd(), entries: [] };
        sessions.set(`${space} ${name}`, session);
        session.entries.push(entry);
      }
    }
    return [...sessions.values()];
  });
}
