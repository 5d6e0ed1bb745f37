// A stand-in for EventStoreDB, for tests: one node, on the port that is given.

import { startCluster } from "./cluster.ts";

await startCluster([Number(process.argv[2])]);
