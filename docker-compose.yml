# The whole cluster on one machine: `docker compose up --wait`. Nothing here has TLS or a password, so every port is
# published on loopback only. docs/guides/cluster.md says what production needs.
name: annalist

x-check: &check
  interval: 5s
  timeout: 10s
  retries: 30

x-annalist: &annalist
  build:
    context: .
    dockerfile: infra/Dockerfile
  restart: unless-stopped
  init: true
  stop_grace_period: 30s
  environment:
    ANNALIST_LOG_URL: esdb://eventstore:2113?tls=false
    ANNALIST_MONGO_URL: mongodb://mongodb:27017/?directConnection=true
    ANNALIST_QDRANT_URL: http://qdrant:6333
    ANNALIST_KAFKA_BROKERS: kafka:19092
    # Each of these is passed on if it is set in your shell or in .env.
    ANNALIST_CHAT_KEY:
    ANNALIST_CHAT_MODEL:
    ANNALIST_CHAT_TIMEOUT_MS:
    ANNALIST_CHAT_URL:
    ANNALIST_EMBEDDER:
    ANNALIST_EMBEDDER_DIMENSIONS:
    ANNALIST_EMBEDDER_KEY:
    ANNALIST_EMBEDDER_MODEL:
    ANNALIST_EMBEDDER_URL:
    ANNALIST_EXTRACTION_INSTRUCTIONS:
    ANNALIST_EXTRACTION_REPLACES:
    ANNALIST_MASTER_KEY:
    ANNALIST_MODEL:
    ANNALIST_MODEL_MIN_SIMILARITY:
    ANNALIST_MODEL_PASSAGE_PREFIX:
    ANNALIST_MODEL_POOLING:
    ANNALIST_MODEL_QUERY_PREFIX:
    ANNALIST_MODEL_REVISION:
    ANNALIST_OLD_MASTER_KEY:
    ANNALIST_RERANKER:
    HF_ENDPOINT:
    HF_TOKEN:
  volumes: [models:/var/cache/annalist]
  depends_on:
    eventstore: { condition: service_healthy }
    mongodb: { condition: service_healthy }
    qdrant: { condition: service_healthy }
    kafka: { condition: service_healthy }
  healthcheck:
    <<: *check
    test: [CMD, node, -e, "fetch('http://127.0.0.1:7410/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]

services:
  api:
    <<: *annalist
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:7410:7410"]
    # The first start leaves the admin token in the second of these, where it outlasts the container.
    volumes: [models:/var/cache/annalist, api:/var/lib/annalist]

  worker:
    <<: *annalist
    command: [worker, --health-port, "7410"]

  eventstore:
    image: ${KURRENTDB_IMAGE:-kurrentplatform/kurrentdb:26.0.2}
    restart: unless-stopped
    environment:
      KURRENTDB_INSECURE: "true"
      KURRENTDB_TELEMETRY_OPTOUT: "true"
    ports: ["127.0.0.1:2113:2113"]
    volumes: [eventstore:/var/lib/kurrentdb]
    healthcheck:
      <<: *check
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:2113/health/live"]

  mongodb:
    image: ${MONGO_IMAGE:-mongo:8.0.20}
    restart: unless-stopped
    environment:
      # Without this, the server crashes after half a minute on Linux 6.19 to 7.0.13 (SERVER-121912).
      GLIBC_TUNABLES: glibc.pthread.rseq=1
    ports: ["127.0.0.1:27017:27017"]
    volumes: [mongodb:/data/db]
    healthcheck:
      <<: *check
      test: [CMD, mongosh, --quiet, --eval, "db.runCommand({ ping: 1 })"]

  qdrant:
    image: ${QDRANT_IMAGE:-qdrant/qdrant:v1.19.2}
    restart: unless-stopped
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    ports: ["127.0.0.1:6333:6333"]
    volumes: [qdrant:/qdrant/storage]
    healthcheck:
      <<: *check
      # The image has no HTTP client.
      test:
        [
          CMD,
          bash,
          -c,
          "exec 3<>/dev/tcp/127.0.0.1/6333 && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q ' 200 ' <&3",
        ]

  kafka:
    image: ${KAFKA_IMAGE:-apache/kafka:4.2.2}
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,DOCKER://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,DOCKER://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,DOCKER:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: DOCKER
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: [kafka:/var/lib/kafka/data]
    healthcheck:
      <<: *check
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]

volumes:
  api:
  eventstore:
  mongodb:
  qdrant:
  kafka:
  models:
