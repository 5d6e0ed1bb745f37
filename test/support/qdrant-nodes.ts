import { text } from "node:stream/consumers";
import { serve } from "./processes.ts";

/**
 * Three nodes in front of one Qdrant, which refuse and omit what its source says that three replicas do. The data has
 * one copy, so replicas that differ are left to the simulation.
 */
export async function qdrantNodes(target: string) {
  const cluster = {
    url: "",
    down: new Set<number>(),
    /** How many of the next updates are applied and then reported as timed out. */
    timeouts: 0,
    /** The points that are being updated, which a quorum therefore leaves out. */
    isUpdating: (_payload) => false,
    /** The points that the replica which answers a plain read has not got yet. */
    isBehind: (_payload) => false,
    status: 200,
    /** What a node gives as its version, in place of the real one. */
    versions: new Map<number, string | undefined>(),
    writeConsistency: 1,
    requests: [],
  };

  function refusalOf({ searchParams }: URL) {
    if (cluster.down.size === 0) return undefined;
    if (["majority", "all"].includes(searchParams.get("consistency"))) return "not enough active replicas";
    if (["medium", "strong"].includes(searchParams.get("ordering"))) return "the leader replica is unreachable";
  }

  async function answer(method, url: URL, body) {
    const error = cluster.status === 200 ? refusalOf(url) : "refused";
    if (error) return [cluster.status === 200 ? 500 : cluster.status, { status: { error } }];
    const response = await fetch(url, {
      method,
      body: body || undefined,
      headers: { "content-type": "application/json" },
    });
    const reply = await response.json();
    const { result } = reply;
    if (method === "PATCH") cluster.writeConsistency = JSON.parse(body).params.write_consistency_factor;
    if (result?.config)
      Object.assign(result.config.params, {
        replication_factor: 3,
        write_consistency_factor: cluster.writeConsistency,
      });
    if (url.pathname.endsWith("points/batch") && cluster.timeouts-- > 0) reply.result = [{ status: "wait_timeout" }];
    if (url.searchParams.get("consistency") === "quorum") {
      const agreed = (points) => points.filter(({ payload }) => !cluster.isUpdating(payload));
      if (result?.points) result.points = agreed(result.points);
      else if (Array.isArray(result)) reply.result = agreed(result);
    } else if (Array.isArray(result))
      reply.result = result.filter(({ payload }) => !payload || !cluster.isBehind(payload));
    return [response.status, reply];
  }

  const node = (index) =>
    serve(async (request, response) => {
      if (cluster.down.has(index)) return void request.socket.destroy();
      const url = new URL(request.url, target);
      cluster.requests.push(url.pathname);
      const [status, reply] = await answer(request.method, url, await text(request));
      if (url.pathname === "/" && cluster.versions.has(index)) reply.version = cluster.versions.get(index);
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
    });
  cluster.url = (await Promise.all([0, 1, 2].map(node))).join(",");
  return cluster;
}
