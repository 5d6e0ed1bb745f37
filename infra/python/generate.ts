import { writeFileSync } from "node:fs";
import { MODULE_FILE, pythonModule } from "./module.ts";

writeFileSync(MODULE_FILE, pythonModule());
