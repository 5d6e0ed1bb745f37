export { DEFAULT_MODEL } from "./onnx/default-model.ts";
export { defaultEmbedder, folderEmbedder } from "./onnx/embedder.ts";
export { type Endpoint, openAiEmbedder } from "./openai/embedder.ts";
export { LOG_FILE, sqliteStorage } from "./sqlite/storage.ts";
export { tokenCounter } from "./tokenizer/token-counter.ts";
