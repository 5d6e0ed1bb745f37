import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { AnnalistError } from "@annalist/core";
import { Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import type { Env } from "./env.ts";

const MEDIA_TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

const SELF = ["'self'"];
const NONE = ["'none'"];

/** The console's own files, which the build puts beside this module. They hold no data, so they need no token. */
export function consoleFiles(): Hono<Env> {
  const guard = secureHeaders({
    // Whether a host must use TLS is for its proxy to say.
    strictTransportSecurity: false,
    contentSecurityPolicy: {
      defaultSrc: NONE,
      scriptSrc: SELF,
      styleSrc: SELF,
      imgSrc: SELF,
      connectSrc: SELF,
      baseUri: NONE,
      formAction: NONE,
      frameAncestors: NONE,
      // With these two, the browser refuses to make markup of any string.
      requireTrustedTypesFor: ["'script'"],
      trustedTypes: NONE,
    },
  });
  return new Hono<Env>().on("GET", ["/", "/:file{console[a-z-]*\\.(?:js|css|svg)}"], guard, async (c) => {
    const file = c.req.param("file") ?? "console.html";
    const body = await readFile(new URL(file, import.meta.url), "utf8").catch((cause: Error) => {
      throw new AnnalistError("not_found", `no ${file}; in a clone, \`npm run build\` makes the console`, { cause });
    });
    return c.body(body, 200, {
      "content-type": `${MEDIA_TYPES[extname(file)]}; charset=utf-8`,
      "cache-control": "no-cache",
    });
  });
}
