export { memoryMiddleware } from "./ai-sdk/middleware.ts";
export { memoryTools } from "./ai-sdk/tools.ts";
