// Every environment variable, with its line in docs/reference/settings.md. These are only types, so nothing loads them.

/** The comments on the options of `openMemory` describe these. */
type OfOptions =
  | "ANNALIST_DIR"
  | "ANNALIST_SECRETS"
  | "ANNALIST_SECRET_PATTERNS"
  | "ANNALIST_RETENTION"
  | "ANNALIST_WAIT_MS"
  | "ANNALIST_CACHE_MB"
  | "ANNALIST_TIME_ZONE"
  | "ANNALIST_MASTER_KEY"
  | "ANNALIST_OLD_MASTER_KEY"
  | "ANNALIST_EXTRACTION_INSTRUCTIONS"
  | "ANNALIST_EXTRACTION_INSTRUCTIONS_BY_PREFIX"
  | "ANNALIST_EXTRACTION_REPLACES"
  | "ANNALIST_LOG_URL"
  | "ANNALIST_MONGO_URL"
  | "ANNALIST_QDRANT_URL"
  | "ANNALIST_QDRANT_KEY"
  | "ANNALIST_NAMESPACE";

interface ModelVariables {
  /** `local`, `openai` or `none`. The default is `openai` if `ANNALIST_EMBEDDER_URL` is set, else `local`. */
  ANNALIST_EMBEDDER: string;
  /** `model`, a sentence model on Hugging Face, as `org/name`. It needs `onnx/model.onnx`, or for a BERT `model.safetensors`. */
  ANNALIST_MODEL: string;
  /** `revision`, its branch, tag or commit. */
  ANNALIST_MODEL_REVISION: string;
  /**
   * `folder`, with `config.json`, `tokenizer.json`, `tokenizer_config.json` and `onnx/model.onnx`, or a copy of a model
   * from the cache.
   */
  ANNALIST_MODEL_DIR: string;
  /** `pooling`, which is `mean`, `cls`, `max` or `lasttoken`. The default is in the local model's files. */
  ANNALIST_MODEL_POOLING: string;
  /** `queryPrefix`, put before each query, such as `"query: "` for E5. A local model's files give a default. */
  ANNALIST_MODEL_QUERY_PREFIX: string;
  /** `passagePrefix`, the same for stored text. */
  ANNALIST_MODEL_PASSAGE_PREFIX: string;
  /** `minSimilarity`, the cosine that a match by meaning must pass. The default is 0.2. */
  ANNALIST_MODEL_MIN_SIMILARITY: string;
  /** `url`, an OpenAI-compatible endpoint. It is sent every query and every memory. */
  ANNALIST_EMBEDDER_URL: string;
  /** `model`, the endpoint's model. */
  ANNALIST_EMBEDDER_MODEL: string;
  /** `dimensions`, the length of its vectors. */
  ANNALIST_EMBEDDER_DIMENSIONS: string;
  /** `apiKey`, its key. */
  ANNALIST_EMBEDDER_KEY: string;
  /** `local` or `none`. */
  ANNALIST_RERANKER: string;
  /** `folder`, an ONNX cross-encoder. */
  ANNALIST_RERANKER_DIR: string;
  /** `url`, an OpenAI-compatible endpoint for extraction and summaries. */
  ANNALIST_CHAT_URL: string;
  /** `model`, that endpoint's model. */
  ANNALIST_CHAT_MODEL: string;
  /** `apiKey`, its key. */
  ANNALIST_CHAT_KEY: string;
  /** `timeoutMs`, the wait for a reply. The default is 120,000. */
  ANNALIST_CHAT_TIMEOUT_MS: string;
  /** Where downloaded models are kept. The default is the user's cache folder. */
  ANNALIST_CACHE_DIR: string;
  /** A mirror of Hugging Face. Downloads also follow `HTTPS_PROXY`. */
  HF_ENDPOINT: string;
  /** The token that downloads send. */
  HF_TOKEN: string;
}

interface KafkaVariables {
  /** The brokers, as `host:9092,host2:9092`. */
  ANNALIST_KAFKA_BROKERS: string;
  /** The partitions of a new topic. The default is 12. */
  ANNALIST_KAFKA_PARTITIONS: string;
  /** `true` for TLS, which an authority's or a client's certificate also turns on. */
  ANNALIST_KAFKA_TLS: string;
  /** A private authority's certificate. */
  ANNALIST_KAFKA_CA_FILE: string;
  /** The client's certificate. */
  ANNALIST_KAFKA_CERT_FILE: string;
  /** Its private key. */
  ANNALIST_KAFKA_KEY_FILE: string;
  /** The user for SASL. */
  ANNALIST_KAFKA_USERNAME: string;
  /** That user's password. */
  ANNALIST_KAFKA_PASSWORD: string;
  /** `plain` (the default), `scram-sha-256` or `scram-sha-512`. */
  ANNALIST_KAFKA_MECHANISM: string;
}

interface CommandVariables {
  /** The background jobs to run, of `extract,compress,retain`, or `none`. The default is all that are set up. */
  ANNALIST_JOBS: string;
  /** The seconds between their runs. The default is 60. */
  ANNALIST_JOBS_EVERY: string;
  /** The file to which `serve` writes its first token. The default is the terminal, else `admin-token` in the store's folder. */
  ANNALIST_ADMIN_TOKEN_FILE: string;
  /** The OpenAI-compatible API behind the proxy. Without it, the proxy is off. */
  ANNALIST_UPSTREAM_URL: string;
  /** Its key, from which every `write` token can spend. */
  ANNALIST_UPSTREAM_KEY: string;
  /** The budget for the memories in each of the proxy's prompts. The default is 2,000. */
  ANNALIST_UPSTREAM_CONTEXT_TOKENS: string;
  /** The passphrase for backups, imports, and exports with `encrypt`. */
  ANNALIST_PASSPHRASE: string;
}

interface AgentVariables {
  /** A server to use in place of the folder. */
  ANNALIST_URL: string;
  /** A `write` token of that server, for the prefix `coding`. */
  ANNALIST_TOKEN: string;
  /** The last part of your own space's name. The default is your login name. */
  ANNALIST_USER: string;
  /** How long the resident process waits for another hook. The default is 900. */
  ANNALIST_IDLE_SECONDS: string;
}

type Variables = ModelVariables & KafkaVariables & CommandVariables & AgentVariables;
type Unprefixed<Name> = Name extends `ANNALIST_${infer Rest}` ? Rest : never;

/** What follows `ANNALIST_` in a variable's name. */
export type VariableName = Unprefixed<OfOptions | keyof Variables>;
