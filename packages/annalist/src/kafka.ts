import type { KafkaSettings } from "@annalist/adapters";
import { namespace } from "@annalist/core";
import { z } from "zod";
import { fileIn, variable } from "./variables.ts";

const MECHANISMS = ["plain", "scram-sha-256", "scram-sha-512"] as const;
const brokers = z
  .string()
  .transform((list) => list.split(/\s*,\s*/))
  .pipe(z.array(z.string().regex(/^[\w.-]+:\d+$/, "must be like host:9092, with commas between several")))
  .optional();

export function kafkaBrokers(): string[] | undefined {
  return variable("KAFKA_BROKERS", brokers);
}

export function chooseKafka(): KafkaSettings | undefined {
  const brokers = kafkaBrokers();
  if (!brokers) return undefined;
  const [ca, cert, key] = [fileIn("KAFKA_CA_FILE"), fileIn("KAFKA_CERT_FILE"), fileIn("KAFKA_KEY_FILE")];
  const username = variable("KAFKA_USERNAME", z.string().optional());
  return {
    brokers,
    namespace: variable("NAMESPACE", namespace),
    partitions: variable("KAFKA_PARTITIONS", z.coerce.number().pipe(z.int().min(1).max(10_000)).default(12)),
    tls: variable("KAFKA_TLS", z.stringbool().default(Boolean(ca ?? cert))) && { ca, cert, key },
    sasl: username === undefined ? undefined : saslFor(username),
  };
}

function saslFor(username: string): KafkaSettings["sasl"] {
  const mechanism = z.string().toLowerCase().pipe(z.enum(MECHANISMS)).default("plain");
  return {
    username,
    password: variable("KAFKA_PASSWORD", z.string("must be set when ANNALIST_KAFKA_USERNAME is set")),
    mechanism: variable("KAFKA_MECHANISM", mechanism),
  };
}
