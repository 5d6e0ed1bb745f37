/** Input past any of these is refused before anything is stored. Lengths count Unicode code points. */
export const limits = {
  /** A space, key, session, speaker, tag, actor or other name. */
  nameLength: 256,
  textLength: 100_000,
  documentLength: 1_000_000,
  queryLength: 16_000,
  /** A reason, or a source's reference. */
  noteLength: 2_000,
  /** A position in a feed of many spaces. */
  positionLength: 20_000,
  tags: 64,
  /** Levels of nesting in a `value` or in `metadata`. */
  jsonDepth: 32,
  /** A `value` or `metadata`, as JSON. */
  jsonBytes: 256 * 1024,
  /** Memories in one batch, ids in one list, and hits in one answer. */
  batch: 1_000,
  /** Memories in one page of a list. */
  page: 10_000,
  /** The messages of one `observe`, known ones included, and their texts together. */
  chatMessages: 10_000,
  chatLength: 5_000_000,
  /** The memories of one answer or one page, by `footprintOf`. The largest memory takes under a tenth of it. */
  answerBytes: 64 * 2 ** 20,
  spacesPerRecall: 64,
  /** What the ZIPs and gzip of one import may expand to, unless it says otherwise. */
  expandedMb: 2_048,
  retentionRules: 100,
  graphDepth: 10,
  profileLength: 1_000_000,
  contextTokens: 200_000,
  /** A command, as JSON. */
  commandBytes: 512 * 1024,
  /** The events of one commit, as JSON. It leaves room for a full batch with its hashes, actor and idempotency key. */
  commitBytes: 2_000_000,
} as const;
