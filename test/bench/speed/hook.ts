// How long a coding agent waits for a prompt's hook.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { projectOf } from "@annalist/agents/places";
import { median, percentile, sentence } from "../sample.ts";
import { cheap, DIST, judge, note, open, report, scratch, timed } from "./rig.ts";

const TURNS = 20_000;
const TURNS_PER_SESSION = 40;
const WARM_UP = 20;
const ROUNDS = 100;

/** A prompt and its answer. One prompt in fifty is a standing instruction. */
function exchange(index: number): [prompt: string, answer: string] {
  const [a, b, c, ...rest] = sentence(index).split(" ").reverse();
  const task = index % 50 === 0 ? `Always run ${a} before ${b}.` : `Why does the ${a} test fail when ${b} calls ${c}?`;
  const cause = `The ${a} test fails because ${b} passes ${c} an empty list.`;
  return [task, `${cause} I changed ${rest.join(", ")} to handle that, and all the tests pass now.`];
}

/** As in the part `model`, the cheap embedder fills the model's index. */
async function storeFor(project: string): Promise<string> {
  const real = await open({ embedder: "local" });
  await real.space("warm").remember({ text: "Downloads the model" });
  const { embedder: id } = await real.catchUp();
  await real.close();

  note(`writing ${TURNS} turns`);
  const dir = scratch();
  const memory = await open({ dir, embedder: { ...cheap, id } });
  for (let first = 0; first < TURNS; first += TURNS_PER_SESSION) {
    const texts = Array.from({ length: TURNS_PER_SESSION / 2 }, (_, index) => exchange(first / 2 + index)).flat();
    const messages = texts.map((text, index) => ({ role: index % 2 ? "assistant" : "user", text }));
    await memory.space(projectOf(project).space).observe({ session: `past ${first}`, messages });
  }
  await memory.catchUp();
  await memory.close();
  return dir;
}

export async function hook(): Promise<void> {
  const cwd = scratch();
  // Certificates would lengthen Node's own start, and so flatter the ratio.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: "", ANNALIST_DIR: await storeFor(cwd) };
  const node = (args: string[], input = ""): string =>
    spawnSync(process.execPath, args, { env, input, encoding: "utf8" }).stdout;
  const fire = (hook_event_name: string, fields: object): string =>
    node([join(DIST, "cli.js"), "hook"], JSON.stringify({ session_id: "new", cwd, hook_event_name, ...fields }));

  fire("SessionStart", { source: "startup" });
  const times = { node: [] as number[], prompt: [] as number[], answer: [] as number[] };
  let answered = 0;
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    const [prompt, answer] = exchange((round * 7919 + 1) % (TURNS / 2));
    if (round === WARM_UP) [times.node, times.prompt, times.answer, answered] = [[], [], [], 0];
    times.node.push(await timed(() => node(["-e", ""])));
    times.prompt.push(await timed(() => fire("UserPromptSubmit", { prompt: `Remind me: ${prompt}` }) && answered++));
    times.answer.push(await timed(() => fire("Stop", { last_assistant_message: `As I found before: ${answer}` })));
    // A person reads the answer, and meanwhile it is indexed.
    await new Promise((resolve) => setTimeout(resolve, 300));
  }
  const { hookFaults = [] } = JSON.parse(node([join(DIST, "cli.js"), "status", "--json"]));
  for (const { at, message } of hookFaults) note(`a fault at ${at}: ${message}`);
  if (answered < ROUNDS / 2) throw new Error(`only ${answered} of ${ROUNDS} prompts were given a context`);

  const [bare, prompt] = [median(times.node), median(times.prompt)];
  const figures = { 'node -e ""': bare, prompt, "prompt, p95": percentile(times.prompt, 0.95) };
  report(`A hook among ${TURNS} turns`, { ...figures, answer: median(times.answer) }, "ms");
  judge(`a prompt's hook, times node -e "" (${answered} of ${ROUNDS} gave a context)`, prompt / bare, { most: 3 });
}
