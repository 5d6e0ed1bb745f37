import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { run, tool } from "../../infra/programs.ts";
import { emptyCluster, withCluster } from "../support/cluster.ts";
import { neighbour, SOON, startWorker } from "../support/kafka.ts";
import { CLI, environment } from "../support/processes.ts";

/** The oldest that is supported, and the newest. */
const VERSIONS = (process.env.ANNALIST_TEST_NODE_VERSIONS ?? "20,26").split(",");

function nodeOf(version) {
  if (process.versions.node.startsWith(`${version}.`)) return process.execPath;
  const node = tool(`node-${version}`, "bin", "node");
  if (!existsSync(node))
    run("micromamba", "create", "-qy", "-p", tool(`node-${version}`), "-c", "conda-forge", `nodejs=${version}`);
  return node;
}

withCluster("the cluster on other versions of Node", () => {
  test.each(VERSIONS)(
    "on Node %s, a worker applies a command and the command line recalls and erases it, with no warning",
    async (version) => {
      const [node, cluster] = [nodeOf(version), emptyCluster()];
      const annalist = async (...args) => {
        const env = environment(cluster.env);
        const { stdout, stderr } = await promisify(execFile)(node, [CLI, ...args, "--json"], { env });
        expect(stderr).toBe("");
        return JSON.parse(stdout);
      };
      const worker = await startWorker({ ...cluster.env, NODE: node });
      await (await neighbour(cluster)).emit("ana", "remember", { memory: { text: "Likes tea" } });
      await expect.poll(() => annalist("status"), SOON).toMatchObject({ spaces: [{ search: { checkpoint: 1 } }] });
      const { hits } = await annalist("recall", "ana", "tea");
      expect(await annalist("erase", "ana", hits[0].memory.id)).toEqual({
        erased: 1,
        revision: 2,
        recordedAt: expect.any(String),
      });
      expect(worker.log).toEqual([]);
    },
  );
});
