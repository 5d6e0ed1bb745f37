// Small invented files in the forms that other products write.

const node = (id, parent, role, content, more = {}) => [
  id,
  { id, parent, message: { id, author: { role }, create_time: 1_700_000_000.5, content, recipient: "all", ...more } },
];
const said = (...parts) => ({ content_type: "text", parts });
const instructions = {
  content_type: "user_editable_context",
  user_profile: "The user said:\n```I teach drums```\nHeed it.",
};
export const chatgpt = (id = "c1", more = []) => ({
  id,
  title: "Drums",
  current_node: more.at(-1)?.[0] ?? "voice",
  mapping: Object.fromEntries([
    node("left", "reply", "user", said("An abandoned edit")),
    ["root", { message: null, parent: null }],
    node("context", "root", "user", instructions, { metadata: { is_visually_hidden_from_conversation: true } }),
    node("ask", "context", "user", {
      content_type: "multimodal_text",
      parts: [{ content_type: "image_asset_pointer" }, "Which sticks?"],
    }),
    node("bio", "ask", "assistant", said("Plays jazz"), { recipient: "bio" }),
    node("search", "bio", "assistant", { content_type: "code", text: "search()" }, { recipient: "web" }),
    node("thought", "search", "tool", said("Thinking")),
    node("reply", "thought", "assistant", said("Maple.\ue200cite\ue202turn0\ue201【1†source】")),
    node("voice", "reply", "user", {
      content_type: "multimodal_text",
      parts: [{ content_type: "audio_transcription", text: "Thanks" }],
    }),
    ...more,
  ]),
});
export const laterTurn = node("later", "voice", "user", said("And brushes?"));

const claude = (uuid, parent_message_uuid, second, sender, ...content) => ({
  uuid,
  parent_message_uuid,
  sender,
  content,
  text: "flat",
  created_at: `2024-01-01T00:00:0${second}.123456Z`,
});
const text = (text) => ({ type: "text", text });
const call = (name, args) => ({ function: { name, arguments: JSON.stringify(args) } });
const uuid = (n) => `00000000-0000-4000-8000-00000000000${n}`;
export const edge = (more) => ({
  uuid: uuid(1),
  source_node_uuid: "n",
  name: "OWNS",
  fact: "Owns a van",
  episodes: ["e"],
  valid_at: "2020-01-01T00:00:00Z",
  ...more,
});
export const mem0 = (n, memory, more) => ({ id: uuid(n), memory, createdAt: "2024-05-01T10:00:00-0700", ...more });

/** For each file: its format, its content, and every memory that it must give, in order. */
export const PRODUCTS = [
  [
    "chatgpt",
    [chatgpt()],
    [
      "I teach drums",
      { text: "Which sticks?", role: "user", session: "c1", validFrom: "2023-11-14T22:13:20.500Z" },
      { text: "Plays jazz", kind: "semantic" },
      "Maple.",
      "Thanks",
    ],
  ],
  [
    "chatgpt",
    {
      conversations: [
        { mapping: Object.fromEntries([node("a", "b", "user", said("One")), node("b", "a", "user", said("Two"))]) },
      ],
    },
    ["One", "Two"],
  ],
  [
    "claude-conversations",
    [
      {
        uuid: "k",
        chat_messages: [
          claude("a", uuid(0), 1, "human", text("First try")),
          claude("b", uuid(0), 2, "human", text("Second try")),
          claude("c", "b", 3, "assistant", { type: "thinking", thinking: "Hm" }, text("Yes")),
        ],
      },
    ],
    [{ text: "Second try", role: "user", validFrom: "2024-01-01T00:00:02.123Z" }, "Yes"],
  ],
  [
    "claude-conversations",
    {
      chat_messages: [
        { sender: "human", text: "Old" },
        { sender: "assistant", text: "Form" },
      ],
    },
    ["Old", "Form"],
  ],
  [
    "claude-memories",
    {
      conversations_memory: "**Work**\n\nSells maps.",
      memory_files: [{ path: "/sport.md", content: "- [stated] Rows", updated_at: "2024-02-02T00:00:00Z" }],
    },
    ["Work: Sells maps.", { text: "sport: [stated] Rows", validFrom: "2024-02-02T00:00:00Z" }],
  ],
  [
    "mem0",
    { count: 1, next: null, results: [mem0(1, "Skis", { categories: ["sport"], metadata: null })] },
    [{ text: "Skis", tags: ["sport"], validFrom: "2024-05-01T10:00:00-07:00" }],
  ],
  [
    "mem0",
    [
      mem0(1, "Has a cold", {
        created_at: "2024-05-01 10:00:00Z",
        createdAt: undefined,
        metadata: { expiration_date: "2999-01-01" },
      }),
    ],
    [{ text: "Has a cold", validFrom: "2024-05-01T10:00:00Z", expiresAt: "2999-01-02T00:00:00.000Z" }],
  ],
  [
    "mcp-memory",
    {
      entities: [{ name: "Bo", entityType: "cat", observations: ["Purrs"] }],
      relations: [{ from: "Bo", to: "Al", relationType: "sits_on" }],
    },
    ["Bo is of the type cat", "Bo: Purrs", { text: "Bo sits on Al", relation: { predicate: "sits_on" } }],
  ],
  [
    "mcp-memory",
    {
      name: "Bo",
      entityType: "cat",
      createdAt: "2024-01-02T00:00:00Z",
      observations: ["Purrs", { content: "Hunts", timestamp: "2024-05-06T00:00:00Z" }],
    },
    [
      { text: "Bo is of the type cat", validFrom: "2024-01-02T00:00:00Z" },
      { text: "Bo: Purrs", validFrom: "2024-01-02T00:00:00Z" },
      { text: "Bo: Hunts", validFrom: "2024-05-06T00:00:00Z" },
    ],
  ],
  [
    "librechat",
    {
      conversationId: "k",
      messages: [
        {
          messageId: "a",
          isCreatedByUser: true,
          text: "Which oars?",
          children: [
            { messageId: "b", sender: "Bot", text: "Short", createdAt: "2024-01-01T00:00:01Z" },
            { messageId: "c", sender: "Bot", content: [text("Long")], createdAt: "2024-01-01T00:00:02Z" },
          ],
        },
      ],
    },
    [
      { text: "Which oars?", role: "user", session: "k" },
      { text: "Long", role: "assistant", validFrom: "2024-01-01T00:00:02Z" },
    ],
  ],
  [
    "langchain",
    [
      { type: "system", data: { content: "Rules" } },
      { type: "human", text: "Flat", role: null },
      { lc: 1, id: ["messages", "AIMessage"], kwargs: { content: [text("Built")] } },
      { type: "generic", data: { content: "Aside", role: "clerk" } },
    ],
    [
      { text: "Flat", role: "user" },
      { text: "Built", role: "assistant" },
      { text: "Aside", role: "clerk" },
    ],
  ],
  [
    "llamaindex",
    JSON.stringify({
      store: {
        k: [
          { role: "chatbot", content: "Twice" },
          { role: "user", blocks: [{ block_type: "text", text: "Blocks" }] },
        ],
      },
      class_name: "SimpleChatStore",
    }),
    [{ text: "Twice", role: "assistant", session: "k" }, "Blocks"],
  ],
  [
    "letta",
    {
      name: "sam",
      core_memory: [{ label: "human", value: "Is tall", created_at: "2024-03-03T03:03:03.123456" }],
      messages: [
        { role: "user", content: [text('{"type":"login"}')] },
        { role: "user", content: [text('{"type":"user_message","message":"Hello"}')] },
        {
          role: "assistant",
          content: [text("A private thought")],
          tool_calls: [call("send_message", { message: "Hi" }), call("other", {})],
        },
      ],
    },
    [{ text: "Is tall", key: "sam/human", validFrom: "2024-03-03T03:03:03.123Z" }, "Hello", "Hi"],
  ],
  [
    "graphiti-edges",
    {
      edges: [
        edge({ invalid_at: "2999-01-01T00:00:00Z", expired_at: "2021-01-01T00:00:00Z" }),
        edge({ uuid: uuid(2), fact: "Ended", invalid_at: "2021-01-01T00:00:00Z" }),
      ],
    },
    [{ text: "Owns a van", validTo: "2999-01-01T00:00:00Z" }],
  ],
  [
    "graphiti-episodes",
    { episodes: [{ uuid_: "e", source: "message", source_description: "", content: "Al(user): Morning" }] },
    [{ text: "Morning", speaker: "Al", role: "user" }],
  ],
  [
    "hindsight",
    {
      id: "d",
      chunks: [],
      facts: [{ text: "Had flu", occurred_start: "2024-02-01T00:00:00Z", occurred_end: "2024-02-09T00:00:00Z" }],
    },
    [{ text: "Had flu", validFrom: "2024-02-01T00:00:00Z" }],
  ],
  [
    "openai-messages",
    {
      messages: [
        { role: "developer", content: "Rules" },
        { role: "user", name: "al", content: [{ type: "input_text", text: "Yes" }] },
        { role: "assistant", tool_calls: [{}] },
        { role: "user", content: "Yes" },
      ],
    },
    [{ text: "Yes", speaker: "al" }, "Yes"],
  ],
  [
    "json",
    { memories: [{ Text: "Plain", id: 1, mood: "good" }, "Bare"] },
    [{ text: "Plain", metadata: { id: 1, mood: "good" } }, "Bare"],
  ],
];
