export type { KafkaSettings } from "./kafka/bus.ts";
export { DEFAULT_MODEL } from "./onnx/default-model.ts";
export { defaultEmbedder, folderEmbedder } from "./onnx/embedder.ts";
export { openAiChat } from "./openai/chat.ts";
export { type Endpoint, openAiEmbedder } from "./openai/embedder.ts";
export { findSecrets } from "./secretlint/secrets.ts";
export { LOG_FILE } from "./sqlite/folder.ts";
export { openBus, openStorage } from "./storage.ts";
export { tokenCounter } from "./tokenizer/token-counter.ts";
