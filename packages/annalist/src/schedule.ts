import { AnnalistError } from "@annalist/core";
import { jobNames, type Ports, type Schedule } from "@annalist/engine";
import { z } from "zod";
import { variable } from "./variables.ts";

const jobs = z
  .string()
  .transform((list) => (list === "none" ? [] : list.split(/\s*,\s*/)))
  .pipe(z.array(z.enum(jobNames)))
  .optional();

/** Which jobs run in the background, and how often. */
export function chooseSchedule({ chat, retention }: Pick<Ports, "chat" | "retention">): Schedule {
  const seconds = variable("JOBS_EVERY", z.coerce.number().min(0.1).max(86_400).default(60));
  const named = variable("JOBS", jobs);
  const lacking = {
    extract: !chat && "ANNALIST_CHAT_URL",
    compress: false,
    retain: !retention && "ANNALIST_RETENTION",
  };
  const idle = named?.find((job) => lacking[job]);
  if (idle) throw new AnnalistError("invalid", `ANNALIST_JOBS: ${idle} cannot run unless ${lacking[idle]} is set`);
  return { jobs: named ?? jobNames, everyMs: 1_000 * seconds };
}
