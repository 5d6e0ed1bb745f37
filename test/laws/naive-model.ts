// The rules of docs/concepts.md, written as plainly as possible and sharing no code with the product.
// It keeps a full copy of the space for every revision.

const ms = (time) => (time === undefined ? Infinity : Date.parse(time));
const lasts = (memory) => ms(memory.validFrom) < ms(memory.validTo);
const covers = (memory, time) => ms(memory.validFrom) <= time && time < ms(memory.validTo);
const alive = (memory, at) => !memory.forgotten && ms(memory.expiresAt) > at;
/** A start or an end that a wrong clock put in the future has come too. */
const isAhead = (time, ahead) => ahead !== undefined && ms(ahead.from) <= ms(time) && ms(time) <= ms(ahead.to);
const iso = (time) => new Date(time).toISOString();
const firstEnd = ({ validTo, expiresAt }) => (ms(expiresAt) < ms(validTo) ? expiresAt : validTo);
const originalOf = ({ id, source }) => source?.resumes ?? id;
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Refusal extends Error {}

export class NaiveSpace {
  /** By revision. The revisions of one commit share a state. */
  states = [{ memories: [], revision: 0, recorded: 0, at: 0 }];
  changes = [];
  erased = new Set();
  /** Those that eraseAll took. The log does not name them, so afterwards they are simply unknown. */
  cleared = new Set();

  get head() {
    return this.states.at(-1);
  }

  /** The log as it is now, when the clock says `at`. */
  now(at) {
    const later = this.states.filter(({ recorded }) => recorded > at).map(({ recorded }) => iso(recorded));
    return { revision: this.head.revision, at, ahead: later[0] && { from: later[0], to: later.at(-1) } };
  }

  /** Runs steps as one commit, and returns their outcomes. The ids are those that the real store gave. */
  commit(steps, clock, ids, idsOfCopies) {
    const draft = {
      memories: structuredClone(this.visibleAt(this.head.revision)),
      ...this.now(clock),
      recorded: Math.max(clock, this.head.recorded),
      idsOfCopies,
      changes: [],
      erased: [],
    };
    const outcomes = steps.map((step, index) => this[step.type](draft, step, ids[index] ?? `unborn ${index}`));
    while (this.states.length <= draft.revision) this.states.push(draft);
    this.changes.push(...draft.changes);
    for (const id of draft.erased) this.erased.add(id);
    return outcomes;
  }

  find(draft, id) {
    const memory = draft.memories.find((memory) => memory.id === id);
    if (!memory) throw new Refusal("not_found");
    return memory;
  }

  record(draft, memory, type) {
    Object.assign(memory, {
      version: memory.version + 1,
      revision: draft.revision,
      recordedAt: iso(draft.recorded),
    });
    draft.changes.push({ type, at: draft.recorded, memory: structuredClone(memory) });
    return type;
  }

  remember(draft, { memory: { supersedes = [], ...given } }, id) {
    const memory = { id, version: 0, kind: "semantic", validFrom: new Date(draft.at).toISOString(), ...given };
    const start = ms(memory.validFrom);
    if (!lasts(memory)) throw new Refusal("invalid");
    for (const other of [...(memory.derivedFrom ?? []), ...supersedes]) this.find(draft, other);

    const rivals = draft.memories.filter((it) => memory.key && it.key === memory.key && lasts(it));
    const until = firstEnd(memory);
    const replaced = rivals.filter((it) => covers(it, start));
    const later = rivals.filter((it) => ms(it.validFrom) > start && ms(it.validFrom) < ms(until));
    const staying = [];
    const resumesOther = (it) => it?.source && !staying.some((other) => originalOf(other) === originalOf(it));
    const following = (memory) => rivals.find((it) => ms(it.validFrom) === ms(memory.validTo));
    let isEnded = false;
    for (const it of later.sort((a, b) => ms(a.validFrom) - ms(b.validFrom))) {
      const isMisdated = [it.validFrom, it.validTo].some((time) => isAhead(time, draft.ahead)) && start >= draft.at;
      if (resumesOther(it) || supersedes.includes(it.id) || isMisdated) {
        replaced.push(it);
        continue;
      }
      staying.push(it);
      isEnded = ms(it.validTo) >= ms(until) || (ms(it.validFrom) <= draft.at && !resumesOther(following(it)));
      if (isEnded) break;
    }
    const shortened = replaced.find((it) => it.text === memory.text && ms(it.validTo) > ms(until) && start < ms(until));
    if (shortened && resumesOther(following(shortened))) replaced.push(following(shortened));
    const ended = draft.memories.filter(
      (it) => lasts(it) && ms(it.validTo) > start && (supersedes.includes(it.id) || replaced.includes(it)),
    );
    const lastsAsLong = (it) =>
      !it.forgotten &&
      (ms(it.validTo) === ms(memory.validTo) || (it.supersededBy && ms(it.validTo) < ms(memory.validTo)));
    const duplicate = draft.memories.find(
      (it) =>
        memory.kind !== "episodic" &&
        covers(it, start) &&
        ["text", "kind", "key", "expiresAt"].every((field) => it[field] === memory[field]) &&
        (same([it.tags, it.derivedFrom], [memory.tags, memory.derivedFrom]) || !(memory.tags || memory.derivedFrom)) &&
        lastsAsLong(it),
    );
    if (duplicate && ended.every((it) => originalOf(it) === originalOf(duplicate) && lastsAsLong(it)))
      return "unchanged";

    const interrupted = replaced.find(
      (it) =>
        !supersedes.includes(it.id) &&
        it.text !== memory.text &&
        start < ms(until) &&
        ms(until) < ms(it.validTo) &&
        alive(it, ms(until)),
    );
    const copyOf = (original, validFrom) => ({
      ...original,
      id: draft.idsOfCopies.shift(),
      version: 0,
      validFrom,
      derivedFrom: [...(original.derivedFrom ?? []), original.id],
      source: { resumes: originalOf(original) },
    });
    const gaps = staying.filter((it) => !staying.includes(following(it)) && !(isEnded && it === staying.at(-1)));
    const copies = gaps.map((it) => copyOf(memory, it.validTo));
    const parts = [memory, ...copies];
    if (interrupted) copies.push(copyOf(interrupted, until));
    const others = [...rivals.filter((it) => !ended.includes(it)), ...copies];
    for (const part of parts) {
      for (const it of others) {
        const isReached = ms(it.validFrom) < ms(part.validTo) || (it.validFrom === until && copies.includes(it));
        if (ms(it.validFrom) > ms(part.validFrom) && isReached && ms(it.validFrom) <= ms(part.validTo))
          Object.assign(part, { validTo: it.validFrom, supersededBy: it.id });
      }
    }
    for (const copy of copies) {
      draft.revision++;
      draft.memories.push(copy);
      this.record(draft, copy, "remembered");
    }

    draft.revision++;
    for (const it of ended) {
      Object.assign(it, { validTo: ms(it.validFrom) > start ? it.validFrom : memory.validFrom, supersededBy: id });
      this.record(draft, it, "superseded");
    }
    draft.memories.push(memory);
    this.record(draft, memory, "remembered");
    return ended.length > 0 ? "superseded" : "created";
  }

  revise(draft, { id, patch }) {
    const memory = this.find(draft, id);
    if (memory.forgotten) throw new Refusal("conflict");
    const before = { ...memory };
    for (const [field, value] of Object.entries(patch)) memory[field] = value ?? undefined;
    const copy = draft.memories.find(
      (it) =>
        it.source &&
        it.key === memory.key &&
        originalOf(it) !== originalOf(memory) &&
        lasts(it) &&
        ms(it.validFrom) === ms(before.validTo),
    );
    if (copy && patch.validTo === undefined && before.validTo === before.expiresAt) memory.validTo = undefined;
    const until = firstEnd(memory);
    const resumes = copy && ms(until) < ms(copy.validTo);
    if (resumes && until !== copy.validFrom) memory.supersededBy = copy.id;
    if (resumes) memory.validTo = until;
    else if (copy || memory.validTo !== before.validTo) memory.supersededBy = undefined;
    if (Object.keys({ ...patch, validTo: 1, supersededBy: 1 }).every((field) => same(memory[field], before[field])))
      return "unchanged";
    if (memory.validTo !== before.validTo || memory.validFrom !== before.validFrom) {
      if (!lasts(memory)) throw new Refusal("invalid");
      const overlaps = (it) =>
        lasts(it) && ms(it.validFrom) < ms(memory.validTo) && ms(memory.validFrom) < ms(it.validTo);
      if (
        draft.memories.some((it) => it !== memory && it !== copy && it.key && it.key === memory.key && overlaps(it))
      ) {
        throw new Refusal("conflict");
      }
    }
    const { text, kind, tags } = memory;
    const isCorrected = !same([text, kind, tags], [before.text, before.kind, before.tags]);
    for (const it of this.partsOf(draft, memory).filter((it) => isCorrected && it !== memory && !it.forgotten)) {
      draft.revision++;
      this.record(draft, Object.assign(it, { text, kind, tags }), "revised");
    }
    draft.revision++;
    if (copy && (!resumes || copy.validFrom !== until)) {
      Object.assign(copy, resumes ? { validFrom: until } : { validTo: copy.validFrom, supersededBy: id });
      this.record(draft, copy, "revised");
    }
    return this.record(draft, memory, "revised");
  }

  forget(draft, { id }, _, forgotten = true) {
    const memory = this.find(draft, id);
    const others = this.partsOf(draft, memory).filter((it) => it !== memory && Boolean(it.forgotten) !== forgotten);
    if (Boolean(memory.forgotten) === forgotten && others.length === 0) return "unchanged";
    draft.revision++;
    const type = forgotten ? "forgotten" : "reinstated";
    for (const it of draft.memories.filter((it) => it === memory || others.includes(it)))
      this.record(draft, Object.assign(it, { forgotten }), type);
    return type;
  }

  /** A memory that was interrupted, and the copies of it that resumed. */
  partsOf(draft, memory) {
    return draft.memories.filter((it) => originalOf(it) === originalOf(memory));
  }

  reinstate(draft, step) {
    return this.forget(draft, step, undefined, false);
  }

  erase(draft, { id }) {
    if (this.erased.has(id) && !this.cleared.has(id)) return 0;
    const doomed = this.partsOf(draft, this.find(draft, id)).map((it) => it.id);
    // A memory is younger than its sources here, or is a copy that was recorded just before one.
    for (const it of [...draft.memories, ...draft.memories])
      if (!doomed.includes(it.id) && it.derivedFrom?.some((source) => doomed.includes(source))) doomed.push(it.id);
    draft.revision++;
    draft.erased = doomed;
    for (const id of doomed) draft.changes.push({ type: "erased", id, revision: draft.revision });
    return doomed.length;
  }

  eraseAll(draft) {
    if (draft.revision === 0) return 0;
    draft.revision++;
    draft.erased = draft.memories.map(({ id }) => id);
    for (const id of draft.erased) this.cleared.add(id);
    return draft.erased.length;
  }

  visibleAt(revision) {
    return this.states[revision].memories.filter(({ id }) => !this.erased.has(id));
  }

  show({ forgotten, ...memory }, at) {
    const superseded = memory.supersededBy && (ms(memory.validTo) <= at || !lasts(memory));
    return { ...memory, space: "ana", status: forgotten ? "forgotten" : superseded ? "superseded" : "active" };
  }

  list({ revision, at, ahead }, validAt) {
    const hasCome = (time) => ms(time) <= at || isAhead(time, ahead);
    const holds = (it) =>
      validAt === undefined
        ? lasts(it) && (hasCome(it.validFrom) || (it.kind === "episodic" && !it.key)) && !hasCome(it.validTo)
        : covers(it, ms(validAt));
    return this.visibleAt(revision)
      .filter((it) => alive(it, at) && holds(it))
      .map((it) => this.show(it, at));
  }

  get({ revision, at }, id) {
    const memory = this.visibleAt(revision).find((it) => it.id === id && alive(it, at));
    return memory && this.show(memory, at);
  }

  history({ revision }, { id, key }) {
    const mine = this.changes.filter(({ memory, ...change }) =>
      memory ? !this.erased.has(memory.id) && (id ? memory.id === id : memory.key === key) : change.id === id,
    );
    const all = mine
      .map(({ type, at, memory, revision }) => ({
        type,
        revision: memory?.revision ?? revision,
        memory: memory && this.show(memory, at),
      }))
      .filter((change) => change.revision <= revision);
    const tells = (change) =>
      all.find((it) => it.revision === change.revision && it.type === "remembered") ??
      all.find((it) => it.revision === change.revision);
    return all.filter((change) => tells(change) === change);
  }
}
