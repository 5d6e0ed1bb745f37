import { namespace } from "@annalist/core";
import { z } from "zod";
import { httpUrl, secret, variable } from "./variables.ts";

/** Each address moves part of the store from the folder to a server. */
export interface ServerOptions {
  /**
   * EventStoreDB or KurrentDB, for the log: `esdb://` or `kurrentdb://`, perhaps with `+discover`. The default is
   * `ANNALIST_LOG_URL`.
   */
  logUrl?: string;
  /**
   * MongoDB, for the content keys, the tokens and the memories: `mongodb://` or `mongodb+srv://`. The default is
   * `ANNALIST_MONGO_URL`.
   */
  mongoUrl?: string;
  /** Qdrant, for the search index, with commas between its nodes. The default is `ANNALIST_QDRANT_URL`. */
  qdrantUrl?: string;
  /** Its API key. The default is `ANNALIST_QDRANT_KEY`. */
  qdrantKey?: string;
  /**
   * The start of every stream's, collection's and topic's name. The default is `ANNALIST_NAMESPACE`, else `annalist`.
   */
  namespace?: string;
}

export const serverOptions = {
  logUrl: z
    .string()
    .regex(/^(esdb|kurrentdb)(\+discover)?:\/\//, "must start with esdb:// or kurrentdb://, optionally with +discover")
    .optional(),
  mongoUrl: z
    .string()
    .regex(/^mongodb(\+srv)?:\/\//, "must start with mongodb:// or mongodb+srv://")
    .optional(),
  qdrantUrl: z
    .string()
    .superRefine((urls, context) => {
      const [issue] = urls.split(",").flatMap((url) => httpUrl.safeParse(url).error?.issues ?? []);
      if (issue) context.addIssue(issue.message);
    })
    .optional(),
  qdrantKey: secret.optional(),
  namespace,
};

export function chooseServers(given: ServerOptions = {}): ServerOptions & { namespace: string } {
  return {
    logUrl: given.logUrl ?? variable("LOG_URL", serverOptions.logUrl),
    mongoUrl: given.mongoUrl ?? variable("MONGO_URL", serverOptions.mongoUrl),
    qdrantUrl: given.qdrantUrl ?? variable("QDRANT_URL", serverOptions.qdrantUrl),
    qdrantKey: given.qdrantKey ?? variable("QDRANT_KEY", serverOptions.qdrantKey),
    namespace: given.namespace ?? variable("NAMESPACE", namespace),
  };
}
