"""`python -m annalist.verify FILE`. Its exit codes are those of `annalist verify`."""

import argparse
import json
import sys
from pathlib import Path

from . import AnnalistError, verify_archive

__all__: list[str] = []

_EXIT_CODES = {"invalid": 2, "too_large": 2, "not_found": 3, "corrupt": 5}


def _printable(text: str) -> str:
    """Keeps an archive's control characters away from the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _text_in(path: str) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except (OSError, UnicodeError) as cause:
        raise argparse.ArgumentTypeError(f"cannot read {path}: {cause}") from cause


def _main() -> int:
    parser = argparse.ArgumentParser("python -m annalist.verify", description="Check an Annalist archive.")
    parser.add_argument("file", metavar="FILE", help="the archive, perhaps compressed, or - for standard input")
    parser.add_argument("--json", action="store_true", help="print what verify_archive returns")
    parser.add_argument("--attestation", type=_text_in, metavar="FILE", help="all of which the archive must hold")
    parser.add_argument("--public-key", type=_text_in, metavar="FILE", help="its signer's Ed25519 key, in PEM")
    arguments = parser.parse_args()
    try:
        source = sys.stdin.buffer if arguments.file == "-" else arguments.file
        result = verify_archive(source, attestation=arguments.attestation, public_key=arguments.public_key)
    except AnnalistError as error:
        problem = json.dumps({"error": {"code": error.code, "message": error.message}})
        print(problem if arguments.json else _printable(f"annalist: {error.code}: {error}"), file=sys.stderr)
        return _EXIT_CODES[error.code]
    if arguments.json:
        print(json.dumps(result))
    else:
        for space in result["spaces"]:
            print(_printable("{space}: revision {revision}, head {head}, {withheld} withheld".format_map(space)))
        print("The archive is whole.")
    return 0


if __name__ == "__main__":
    sys.exit(_main())
