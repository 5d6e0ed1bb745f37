"""Verifies an archive by docs/contributing/format.md. It shares no code with what writes one."""

import json
from collections.abc import Iterator
from typing import Any

from ._attestation import Heads, attested_heads
from ._chain import Chain, Flaw, require
from ._errors import AnnalistError
from ._json import decode
from ._lines import Source, read_lines
from ._names import Space
from .results import Verification, Verifications

_AGE = ("age-encryption.org/", "-----BEGIN AGE ENCRYPTED FILE")


def verify_archive(source: Source, *, attestation: str | None = None, public_key: str | None = None) -> Verifications:
    """Checks every hash, every digest and the manifest of an archive, given its path or a binary file.

    It may be compressed, but not encrypted. A damaged or cut-off one raises `corrupt`, naming the line.
    Given the text of an attestation and its signer's key in PEM, it must also hold all that was attested.
    """
    attested = attested_heads(attestation, public_key)
    lines = read_lines(source)
    number, header = next(lines, (1, ""))
    _check_header(number, header)

    def records() -> Iterator[Any]:
        nonlocal number
        for line in lines:
            number, text = line
            yield _record(text)

    try:
        return {"ok": True, "spaces": _check_sections(records(), attested)}
    except Flaw as flaw:
        raise AnnalistError(flaw.code, f"line {number}: {flaw}") from None
    except RecursionError:
        raise AnnalistError("corrupt", f"line {number}: is nested more deeply than any event") from None


def _record(text: str) -> Any:
    try:
        return decode(text)
    except json.JSONDecodeError as cause:
        raise Flaw("is not whole JSON, so the archive is damaged or cut off") from cause
    except ValueError as cause:
        raise Flaw(str(cause)) from cause


def _check_header(number: int, text: str) -> None:
    if not text:
        raise AnnalistError("invalid", "line 1: the file is empty")
    if text.lstrip().startswith(_AGE):
        raise AnnalistError("invalid", "it is encrypted; decrypt it with `age --decrypt`, or use `annalist verify`")
    try:
        header = _record(text)
    except (Flaw, RecursionError):
        header = None
    match header:
        case {"annalist": "archive", "version": 1 | 2}:
            return
        case {"annalist": "archive", "version": int(version)}:
            known = "this release reads versions 1 and 2; upgrade Annalist"
            cause = f"the archive has format version {version}, and {known}"
        case _:
            cause = "this is not an Annalist archive"
    raise AnnalistError("invalid", f"line {number}: {cause}")


def _check_sections(records: Iterator[Any], attested: Heads) -> list[Verification]:
    verified: dict[str, Verification] = {}
    counts = {"spaces": 0, "events": 0, "erased": 0}
    ids: set[str] = set()
    unseen = dict(attested)
    attested_names = {hash: name for name, (_, hash) in attested.items()}
    while not _has(record := _next(records), "manifest"):
        space, base, head = _section(record)
        if space.name in verified or space.id in ids:
            raise Flaw(f"{space} has a second section")
        ids.add(space.id)
        chain = Chain(space, base["revision"], base["hash"], unseen.pop(space.name, None))
        known = [attested_names.get(base["hash"], "")]
        while chain.revision < head["revision"]:
            event = _next(records)
            if _has(event, "section") or _has(event, "manifest"):
                raise chain.flaw("is missing")
            chain.add(event)
            if event["hash"] in attested_names:
                known.append(attested_names[event["hash"]])
            counts["events"] += 1
            counts["erased"] += event["payload"] is None
        verified[space.name] = chain.end(head["hash"])
        # An erased space has lost the name that it was attested under.
        for name in known if chain.has_ended else []:
            unseen.pop(name, None)
        counts["spaces"] += 1
    require(record, {"manifest": (dict,)}, only=True)
    require(record["manifest"], dict.fromkeys(counts, (int,)), only=True)
    if record["manifest"] != counts:
        raise Flaw(f"the manifest counts {_shown(record['manifest'])}, but the archive holds {_shown(counts)}")
    if unseen:
        raise Flaw(f"{min(unseen)} was attested, and the archive lacks it")
    for _ in records:
        raise Flaw("there is more after the manifest")
    return list(verified.values())


def _section(record: Any) -> tuple[Space, dict[str, Any], dict[str, Any]]:
    if not _has(record, "section"):
        raise Flaw("a section or the manifest should be here")
    texts = dict.fromkeys(["section", *(record.keys() & {"stream", "secret"})], (str,))
    require(record, {**texts, "base": (dict,), "head": (dict,)}, only=True)
    if any("\ud800" <= letter <= "\udfff" for name in texts for letter in record[name]):
        raise Flaw("holds a lone surrogate, which no name may")
    base, head = record["base"], record["head"]
    for link in base, head:
        require(link, {"revision": (int,), "hash": (str,)}, only=True)
    if not 0 <= base["revision"] < head["revision"]:
        raise Flaw("head: must come after its base")
    return Space(record["section"], record.get("stream", record["section"]), record.get("secret")), base, head


def _next(records: Iterator[Any]) -> Any:
    for record in records:
        if _has(record, "damaged"):
            raise Flaw(f"the archive is partial, since {record['damaged']} was damaged when it was written")
        return record
    raise Flaw("the archive is cut off: it ends here with no manifest")


def _has(record: object, name: str) -> bool:
    return isinstance(record, dict) and name in record


def _shown(counts: dict[str, int]) -> str:
    return json.dumps(counts, sort_keys=True, separators=(",", ":"))
