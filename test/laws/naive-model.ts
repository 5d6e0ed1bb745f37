// The rules of docs/concepts.md, written as plainly as possible and sharing no code with the product.
// It keeps a full copy of the space for every revision.

const ms = (time) => (time === undefined ? Infinity : Date.parse(time));
const lasts = (memory) => ms(memory.validFrom) < ms(memory.validTo);
const covers = (memory, time) => ms(memory.validFrom) <= time && time < ms(memory.validTo);
const alive = (memory, at) => !memory.forgotten && ms(memory.expiresAt) > at;
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export class Refusal extends Error {}

export class NaiveSpace {
  /** By revision. The revisions of one commit share a state. */
  states = [{ memories: [], revision: 0, at: 0 }];
  changes = [];
  erased = new Set();
  /** Those that eraseAll took. The log does not name them, so afterwards they are simply unknown. */
  cleared = new Set();

  get head() {
    return this.states.at(-1);
  }

  /** Runs steps as one commit, and returns their outcomes. `ids` are the ids that the real store gave. */
  commit(steps, clock, ids) {
    const at = Math.max(clock, this.head.at);
    const draft = {
      memories: structuredClone(this.visibleAt(this.head.revision)),
      revision: this.head.revision,
      at,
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
      recordedAt: new Date(draft.at).toISOString(),
    });
    draft.changes.push({ type, at: draft.at, memory: structuredClone(memory) });
    return type;
  }

  remember(draft, { memory: { supersedes = [], ...given } }, id) {
    const memory = { id, version: 0, kind: "semantic", validFrom: new Date(draft.at).toISOString(), ...given };
    const start = ms(memory.validFrom);
    if (!lasts(memory)) throw new Refusal("invalid");
    for (const other of [...(memory.derivedFrom ?? []), ...supersedes]) this.find(draft, other);

    const rivals = draft.memories.filter((it) => memory.key && it.key === memory.key && lasts(it));
    const ended = draft.memories.filter(
      (it) =>
        lasts(it) &&
        ms(it.validTo) > start &&
        (supersedes.includes(it.id) || (rivals.includes(it) && covers(it, start))),
    );
    const duplicate = draft.memories.find(
      (it) =>
        memory.kind !== "episodic" &&
        !it.forgotten &&
        covers(it, start) &&
        ["text", "kind", "key", "expiresAt"].every((field) => it[field] === memory[field]) &&
        (same([it.tags, it.derivedFrom], [memory.tags, memory.derivedFrom]) || !(memory.tags || memory.derivedFrom)) &&
        (ms(it.validTo) === ms(memory.validTo) || (it.supersededBy && ms(it.validTo) < ms(memory.validTo))),
    );
    if (duplicate && ended.every((it) => it === duplicate)) return "unchanged";

    draft.revision++;
    for (const it of ended) {
      Object.assign(it, { validTo: ms(it.validFrom) > start ? it.validFrom : memory.validFrom, supersededBy: id });
      this.record(draft, it, "superseded");
    }
    for (const it of rivals.filter(lasts)) {
      if (ms(it.validFrom) > start && ms(it.validFrom) < ms(memory.validTo)) {
        Object.assign(memory, { validTo: it.validFrom, supersededBy: it.id });
      }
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
    if (Object.keys(patch).every((field) => same(memory[field], before[field]))) return "unchanged";
    if (memory.validTo !== before.validTo) memory.supersededBy = undefined;
    if (memory.validTo !== before.validTo || memory.validFrom !== before.validFrom) {
      if (!lasts(memory)) throw new Refusal("invalid");
      const overlaps = (it) =>
        lasts(it) && ms(it.validFrom) < ms(memory.validTo) && ms(memory.validFrom) < ms(it.validTo);
      if (draft.memories.some((it) => it !== memory && it.key && it.key === memory.key && overlaps(it))) {
        throw new Refusal("conflict");
      }
    }
    draft.revision++;
    return this.record(draft, memory, "revised");
  }

  forget(draft, { id }, _, forgotten = true) {
    const memory = this.find(draft, id);
    if (Boolean(memory.forgotten) === forgotten) return "unchanged";
    memory.forgotten = forgotten;
    draft.revision++;
    return this.record(draft, memory, forgotten ? "forgotten" : "reinstated");
  }

  reinstate(draft, step) {
    return this.forget(draft, step, undefined, false);
  }

  erase(draft, { id }) {
    if (this.erased.has(id) && !this.cleared.has(id)) return 0;
    const doomed = [this.find(draft, id).id];
    // A memory is always younger than its sources here, so one pass is enough.
    for (const it of draft.memories) if (it.derivedFrom?.some((source) => doomed.includes(source))) doomed.push(it.id);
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

  list({ revision, at }, validAt) {
    const holds = (it) => {
      const saidEarly = validAt === undefined && it.kind === "episodic" && !it.key && lasts(it) && at < ms(it.validTo);
      return saidEarly || covers(it, validAt === undefined ? at : ms(validAt));
    };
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
