import { readFileSync, statSync } from "node:fs";
import { beamFile, readBeamFolder } from "./beam.ts";
import { type Conversation, withEvidence } from "./conversation.ts";
import { locomoFile } from "./locomo.ts";

/** Reads either set, which is recognised from its content. */
export function readDataSet(path: string): Conversation[] {
  const conversations = statSync(path).isDirectory() ? readBeamFolder(path) : readFile(path);
  if (conversations.length === 0) throw new Error(`${path} holds no conversation`);
  return conversations.map(withEvidence);
}

function readFile(path: string): Conversation[] {
  const json = JSON.parse(readFileSync(path, "utf8"));
  return json[0]?.qa ? locomoFile.parse(json) : beamFile.parse(json);
}
