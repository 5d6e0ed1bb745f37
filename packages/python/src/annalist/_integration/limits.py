"""The server's limits that an integration must fit its input to. Lengths count code points, as `len` does."""

NAME_LENGTH = 256
QUERY_LENGTH = 16_000
TEXT_LENGTH = 100_000
BATCH = 1_000
JSON_BYTES = 256 * 1024
COMMAND_BYTES = 512 * 1024
