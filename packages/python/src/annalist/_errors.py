from typing import Literal

ErrorCode = Literal[
    "invalid", "not_found", "conflict", "too_large", "refused", "unauthorized", "forbidden", "unavailable", "corrupt"
]


class AnnalistError(Exception):
    """The one error Annalist raises. Branch on `code`; the message is for people and may change."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        # Both are in `args`, so that it can be pickled back from a worker process.
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
