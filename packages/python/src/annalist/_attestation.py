"""Signs and opens attestations, as docs/contributing/format.md defines them."""

import base64
import hashlib
import re

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_pem_public_key

from ._errors import AnnalistError
from .results import Verifications

_TITLE = "annalist attestation 1\n"
_HEAD = r"([1-9][0-9]{0,14}) ([0-9a-f]{64}) ([^\n]+)\n"
_SIGNATURE = re.compile(r"^— annalist ([A-Za-z0-9+/]{91}=)$", re.MULTILINE)

Heads = dict[str, tuple[int, str]]
"""Each space's revision and hash."""


def sign(verified: Verifications, pem: str) -> str:
    try:
        key = load_pem_private_key(pem.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise AnnalistError("invalid", "key: must be an Ed25519 private key in PEM with no passphrase")
    if problems := [space["problem"]["message"] for space in verified["spaces"] if "problem" in space]:
        raise AnnalistError("corrupt", f"nothing was signed, since {'; and '.join(problems)}")
    if not verified["spaces"]:
        raise AnnalistError("not_found", "there is no space to attest")
    text = _TITLE + "".join("{revision} {head} {space}\n".format_map(space) for space in verified["spaces"])
    signature = base64.b64encode(_id_of(key.public_key()) + key.sign(text.encode())).decode()
    return f"{text}\n— annalist {signature}\n"


def attested_heads(attestation: str | None, pem: str | None) -> Heads:
    """The heads that an attestation lists, once its signature has been checked."""
    if attestation is None and pem is None:
        return {}
    if attestation is None or pem is None:
        raise AnnalistError("invalid", "give both an attestation and the public key of its signer")
    try:
        key = load_pem_public_key(pem.encode())
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise AnnalistError("invalid", "public_key: must be an Ed25519 public key in PEM")
    text, blank, signatures = attestation.removeprefix("\ufeff").replace("\r\n", "\n").partition("\n\n")
    text += "\n"
    if not blank or not re.fullmatch(f"{_TITLE}(?:{_HEAD})*", text):
        raise AnnalistError("invalid", f'attestation: must be a whole note that starts with "{_TITLE.strip()}"')
    own = [it[4:] for it in map(base64.b64decode, _SIGNATURE.findall(signatures)) if it[:4] == _id_of(key)]
    try:
        key.verify(own[0] if own else b"", text.encode())
    except InvalidSignature:
        cause = "the attestation was changed, or was not signed with this public key's secret key"
        raise AnnalistError("corrupt", cause) from None
    return {space: (int(revision), hash) for revision, hash, space in re.findall(_HEAD, text)}


def _id_of(key: Ed25519PublicKey) -> bytes:
    return hashlib.sha256(b"annalist\n\x01" + key.public_bytes_raw()).digest()[:4]
