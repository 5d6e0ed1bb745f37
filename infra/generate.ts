import { writeFileSync } from "node:fs";
import { MODULE_FILE, pythonModule } from "./python/module.ts";
import { referencePages } from "./reference/pages.ts";

writeFileSync(MODULE_FILE, pythonModule());
for (const { file, text } of await referencePages()) writeFileSync(file, text);
