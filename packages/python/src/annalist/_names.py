"""How a space's name, its sessions and its actors are tied to its hashes, as docs/contributing/format.md defines it."""

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import rfc8785
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap_with_padding


@dataclass(frozen=True)
class Space:
    """A space as its section announces it. In a message it stands for its name."""

    name: str
    id: str
    secret: str | None

    def __str__(self) -> str:
        return self.name

    @property
    def is_erased(self) -> bool:
        return self.name.rpartition(":")[2] == f"erased-{_hash(self.id)[:16]}"

    def owns(self, event: dict[str, Any]) -> bool:
        """Whether an event has this space's name and id, and the one belongs to the other."""
        if (event["space"], event.get("stream", event["space"])) != (self.name, self.id):
            return False
        if self.is_erased:
            return True
        if not self.id.startswith(":"):
            return self.id == self.name
        return self.id == f":{_hash({'name': self.name, 'secret': self.secret})[:32]}"

    def agrees_with(self, event: dict[str, Any]) -> bool:
        """Whether an event shows the actor and the session that it has encrypted. An erased space shows neither."""
        if "names" not in event:
            return True
        shown = {name: event[name] for name in event.keys() & {"actor", "session"}}
        return shown == ({} if self.is_erased else self._decrypt(event["names"]))

    def _decrypt(self, names: Any) -> object:
        try:
            wrapped = base64.urlsafe_b64decode(f"{names}==")
            return json.loads(aes_key_unwrap_with_padding(bytes.fromhex(self.secret or ""), wrapped))
        except (InvalidUnwrap, ValueError):
            return None


def _hash(data: Any) -> str:
    return hashlib.sha256(rfc8785.dumps(data)).hexdigest()
