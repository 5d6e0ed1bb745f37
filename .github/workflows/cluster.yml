name: Cluster
on: [push, pull_request]
permissions:
  contents: read

jobs:
  real-servers:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      ANNALIST_TEST_LOG_URL: esdb://127.0.0.1:2113?tls=false
      ANNALIST_TEST_MONGO_URL: mongodb://127.0.0.1:27017/?directConnection=true
      ANNALIST_TEST_QDRANT_URL: http://127.0.0.1:6333
      ANNALIST_TEST_KAFKA_BROKERS: 127.0.0.1:9092
      ANNALIST_TEST_RESTART: docker compose restart --no-deps --timeout 0
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: docker compose up --build --wait
      - name: The image writes and recalls
        run: |
          docker compose exec -T api annalist remember demo "Has a beagle"
          docker compose exec -T api annalist recall demo "a dog" | grep beagle
      - run: npm test
      - if: failure()
        run: docker compose logs --tail 200
