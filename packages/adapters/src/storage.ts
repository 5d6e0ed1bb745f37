import { type Bus, PROJECTION_VERSIONS, type Storage } from "@annalist/engine";
import type { KafkaSettings } from "./kafka/bus.ts";
import { Folder } from "./sqlite/folder.ts";
import type { SearchSettings } from "./sqlite/search-index.ts";

// A server's driver is imported only when its address is given. None connects before it is first needed.

export interface StorageSettings extends SearchSettings {
  dir: string;
  /** Starts the name of every stream, collection and topic. */
  namespace: string;
  logUrl?: string;
  mongoUrl?: string;
  qdrantUrl?: string;
  qdrantKey?: string;
  /** The default is this release's. */
  versions?: typeof PROJECTION_VERSIONS;
  warn?(message: string): void;
}

/** Puts each port on its server, or in the folder if it has none. */
export async function openStorage(settings: StorageSettings): Promise<Storage> {
  const { namespace, logUrl, mongoUrl, qdrantUrl, qdrantKey, model, versions = PROJECTION_VERSIONS } = settings;
  const folder = new Folder(settings.dir, settings.warn ?? (() => {}));
  const opened: { close(): unknown }[] = [folder];
  const close = async (): Promise<void> => void (await Promise.all(opened.map((each) => each.close())));
  const keep = <T extends { close(): unknown }>(server: T): T => {
    opened.push(server);
    return server;
  };

  try {
    if (!logUrl && !mongoUrl) await folder.checkWhole();
    const log = logUrl
      ? keep((await import("./eventstore/event-log.ts")).openEventStore(logUrl, namespace))
      : await folder.log();
    const records = mongoUrl
      ? keep((await import("./mongo/records.ts")).openMongo(mongoUrl, namespace, versions.memories))
      : await folder.records(versions.memories);
    const qdrant = qdrantUrl && { url: qdrantUrl, apiKey: qdrantKey, namespace, model, version: versions.search };
    const search = qdrant
      ? (await import("./qdrant/search-index.ts")).openQdrant(qdrant, records.keys)
      : await folder.search(records.keys, versions.search, settings);
    return { ...log, ...records, search, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Connects, and creates the topics that are missing. */
export async function openBus(settings: KafkaSettings): Promise<Bus> {
  return (await import("./kafka/bus.ts")).openKafka(settings);
}
