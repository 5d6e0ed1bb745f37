export { importArchive } from "./archive/import.ts";
export { verifyArchive } from "./archive/read.ts";
export { writeArchive } from "./archive/write.ts";
export type { Source } from "./lines.ts";
