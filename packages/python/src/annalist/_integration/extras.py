from collections.abc import Generator
from contextlib import contextmanager


@contextmanager
def requires(extra: str) -> Generator[None]:
    """Says what to install if an import fails, which it also does on a framework that is too old."""
    try:
        yield
    except ImportError as cause:
        advice = f'install Annalist with its "{extra}" extra: pip install "./packages/python[{extra}]"'
        raise ImportError(f"{cause}; {advice}", name=cause.name) from cause
