import { AnnalistError, compact, limits, quote, unlessEmpty } from "@annalist/core";
import { type Context, Hono } from "hono";
import type { Env } from "../env.ts";
import { jsonOf, queryOf, segmentOf } from "../requests.ts";
import { add, added } from "./add.ts";
import { erase, eraseMatching, eraseUser, update } from "./change.ts";
import { ENTITIES, Project } from "./project.ts";
import { entities, history, list, memoryWith, search } from "./read.ts";
import * as requests from "./requests.ts";
import { requestOf } from "./requests.ts";
import { rowOf } from "./rows.ts";

const PAGE_SIZE = 100;
const TYPES = ENTITIES.map((field) => field.replace("_id", ""));

/** Mem0's hosted API, as its clients call it. `canExtract` is whether the store has a language model. */
export function mem0Routes(canExtract: boolean): Hono<Env> {
  const app = new Hono<Env>();
  const projectOf = (c: Context<Env>): Project => new Project(c.var.access);
  /** Mem0 takes some options from either place. */
  const optionsOf = async (c: Context<Env>): Promise<unknown> => Object.assign((await jsonOf(c)) ?? [], queryOf(c));

  app.get("/v1/ping/", (c) => {
    // Python's client does not start without the two ids.
    return c.json({ status: "ok", org_id: "annalist", project_id: projectOf(c).prefix });
  });

  app.post("/v3/memories/add/", async (c) =>
    c.json(await add(projectOf(c), requestOf(requests.add, await optionsOf(c)), canExtract)),
  );
  app.get("/v1/event/:id/", async (c) => {
    const project = projectOf(c);
    const { space, id } = project.locate(c.req.param("id"));
    const { event_id, ...event } = await added(project, space, id.split("-").filter(Boolean));
    return c.json({ id: event_id, event_type: "ADD", ...event });
  });

  app.post("/v3/memories/search/", async (c) =>
    c.json(await search(projectOf(c), requestOf(requests.search, await optionsOf(c)))),
  );
  app.post("/v3/memories/", async (c) => {
    const request = requestOf(requests.list, await optionsOf(c));
    const { page = 1, top_k = PAGE_SIZE, page_size = Math.min(top_k, limits.page) } = request;
    const { count, results } = await list(projectOf(c), request, page, page_size);
    return c.json({ count, ...linksOf(c, count, page, page_size), results });
  });
  app.delete("/v1/memories/", async (c) => {
    const request = requestOf(requests.deleteAll, await optionsOf(c));
    const { user_id, agent_id, app_id, run_id, metadata, filters } = request;
    const narrower = compact({ agent_id, app_id, run_id, metadata });
    const isWholeUser = user_id !== undefined && user_id !== "*" && !filters && !unlessEmpty(narrower);
    if (isWholeUser) await eraseUser(projectOf(c), user_id);
    else await eraseMatching(projectOf(c), { AND: [filters ?? {}, compact({ user_id }), narrower] });
    return c.json({ message: "Memories deleted successfully!" });
  });

  const one = async (c: Context<Env>, id: string): Promise<Response> =>
    c.json(rowOf(projectOf(c), await memoryWith(projectOf(c), id)));
  app.get("/v1/memories/:id/", (c) => one(c, c.req.param("id")));
  app.get("/v1/memories/:id/history/", async (c) => c.json(await history(projectOf(c), c.req.param("id"))));
  app.put("/v1/memories/:id/", async (c) => {
    const memory_id = c.req.param("id");
    await update(projectOf(c), [{ memory_id, ...requestOf(requests.update, await optionsOf(c)) }]);
    return one(c, memory_id);
  });
  app.delete("/v1/memories/:id/", async (c) => {
    const { delete_linked } = requestOf(requests.deleteOne, queryOf(c));
    const cascade_count = await erase(projectOf(c), [c.req.param("id")], delete_linked);
    return c.json({ message: "Memory deleted successfully!", ...(delete_linked && { cascade_count }) });
  });

  app.put("/v1/batch/", async (c) => {
    const { memories } = requestOf(requests.batchUpdate, await optionsOf(c));
    await update(projectOf(c), memories);
    return c.json({ message: `Successfully updated ${memories.length} memories` });
  });
  app.delete("/v1/batch/", async (c) => {
    const ids = requestOf(requests.batchDelete, await optionsOf(c)).memories.map(({ memory_id }) => memory_id);
    await erase(projectOf(c), ids);
    return c.json({ message: `Successfully deleted ${ids.length} memories` });
  });

  app.get("/v1/entities/", async (c) => {
    const asked = requestOf(requests.paging, queryOf(c));
    const all = await entities(projectOf(c));
    // The clients delete "all" entities by reading one page, so unless they ask for pages they get everything.
    const { page = 1, page_size = asked.page ? PAGE_SIZE : all.length } = asked;
    const totals = TYPES.map((type) => [`total_${type}s`, all.filter((it) => it.type === type).length]);
    const results = all.slice((page - 1) * page_size, page * page_size);
    return c.json({
      count: all.length,
      ...linksOf(c, all.length, page, page_size),
      results,
      ...Object.fromEntries(totals),
    });
  });
  app.on("DELETE", ["/v1/entities/:type/:name/", "/v2/entities/:type/:name/"], async (c) => {
    const [type, name] = [c.req.param("type"), segmentOf(c, 5, "name")];
    if (!TYPES.includes(type)) throw new AnnalistError("invalid", `the type must be one of ${TYPES.join(", ")}`);
    // That an agent or a run has no memories is no error, since they may just have gone with their user's.
    if (type !== "user") await eraseMatching(projectOf(c), { [`${type}_id`]: { eq: name } });
    else if (!(await eraseUser(projectOf(c), name)))
      throw new AnnalistError("not_found", `there is no user ${quote(name)}`);
    return c.json({ message: "Entity deleted successfully!" });
  });

  app.all("*", (c) => {
    // The clients take a 404 to mean that a memory is missing.
    throw new AnnalistError("invalid", `${c.req.method} ${quote(c.req.path)} is not supported by Annalist's Mem0 API`);
  });
  return app;
}

function linksOf(c: Context<Env>, count: number, page: number, size: number): Record<string, string | null> {
  const linkTo = (other: number): string => new URL(`?page=${other}&page_size=${size}`, c.req.url).href;
  return { next: page * size < count ? linkTo(page + 1) : null, previous: page > 1 ? linkTo(page - 1) : null };
}
