import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { connect } from "annalist/client";
import { onTestFinished } from "vitest";
import { temporaryFolder } from "./backends.ts";
import { CLI, finished, startNode } from "./processes.ts";

/** A real `annalist serve` process. `admin` is the token that its first start left in `tokenFile`. */
export async function startService({
  dir = temporaryFolder(),
  args = ["--port", "0"],
  env = {},
  admin = undefined,
} = {}) {
  const child = startNode([CLI, "serve", "--json", "--dir", dir, ...args], { env });
  const exited = once(child, "close");
  const log = [];
  createInterface(child.stderr).on("line", (line) => log.push(line));
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), exited]);
  if (typeof line !== "string") throw new Error(`The server did not start: ${log.join("\n")}`);
  const { url, tokenFile } = JSON.parse(line);
  admin ??= tokenFile && readFileSync(tokenFile, "utf8").trim();

  const cli = async (...given) =>
    JSON.parse((await finished(startNode([CLI, ...given, "--json", "--dir", dir]))).stdout);
  return {
    url,
    dir,
    admin,
    tokenFile,
    child,
    exited,
    log,
    cli,
    token: async (name, role, prefix) =>
      (await cli("token", "create", "--name", name, "--role", role, "--prefix", prefix)).token,
    restart: () => startService({ dir, env, admin, args: ["--port", new URL(url).port] }),

    client(options = {}) {
      const client = connect({ url, token: admin, ...options });
      onTestFinished(() => client.close());
      return client;
    },

    /** Plain fetch. A body that is not text or bytes is sent as JSON. */
    request(method, path, { token = admin, body = undefined, headers = {}, ...more } = {}) {
      const raw =
        body === undefined || typeof body === "string" || body instanceof Uint8Array || body instanceof ReadableStream;
      return fetch(url + path, {
        method,
        headers: {
          "content-type": "application/json",
          accept: "application/json, text/event-stream",
          ...(token && { authorization: `Bearer ${token}` }),
          ...headers,
        },
        body: raw ? body : JSON.stringify(body),
        duplex: "half",
        ...more,
      });
    },
  };
}

/** Every route of an OpenAPI description. */
export function routesOf({ paths }) {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method: method.toUpperCase(), ...operation })),
  );
}
