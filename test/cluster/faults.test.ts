import { exec } from "node:child_process";
import { promisify } from "node:util";
import { test } from "vitest";
import { emptyCluster, withCluster } from "../support/cluster.ts";
import { startWorker } from "../support/kafka.ts";
import { ROOT } from "../support/processes.ts";
import { expectNoLossUnderLoad } from "../support/under-load.ts";

/** Kills a server and starts it again, given its name in docker-compose.yml. */
const RESTART = process.env.ANNALIST_TEST_RESTART ?? "npm run --silent servers restart";
const restart = (name) => promisify(exec)(`${RESTART} ${name}`, { cwd: ROOT });

withCluster("the cluster under faults", () => {
  test("killed processes and restarted servers lose no acknowledged write, double none, and converge", async () => {
    await expectNoLossUnderLoad(emptyCluster(), async ({ apis, workers, env, progress }) => {
      workers[0].child.kill("SIGKILL");
      await progress();
      apis[0].child.kill("SIGKILL");
      await progress();
      await Promise.all([startWorker(env), apis[0].restart()]);
      workers[1].child.kill("SIGKILL");
      await startWorker(env);
      for (const server of ["mongodb", "kafka"]) {
        await progress();
        await restart(server);
      }
    });
  }, 600_000);
});
