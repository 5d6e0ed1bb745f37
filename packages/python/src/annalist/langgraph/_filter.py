"""A search's filter, with the meaning that LangGraph's `InMemoryStore` gives it."""

import operator
from collections.abc import Callable
from typing import Any

from .._errors import AnnalistError

Test = Callable[[Any], bool]

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_RANGES = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def filter_of(fields: dict[str, Any]) -> Test:
    """Compiles a filter into a test of a value, which may have more fields than the filter names."""
    tests = {field: _test_of(condition) for field, condition in fields.items()}
    return lambda value: isinstance(value, dict) and all(test(value.get(field)) for field, test in tests.items())


def _test_of(condition: Any) -> Test:
    match condition:
        case dict() if any(name.startswith("$") for name in condition):
            tests = [_comparison(name, operand) for name, operand in condition.items()]
            return lambda value: all(test(value) for test in tests)
        case dict():
            return filter_of(condition)
        case list() | tuple():
            tests = [_test_of(inner) for inner in condition]
            return lambda value: (
                isinstance(value, list)
                and len(value) == len(tests)
                and all(test(inner) for test, inner in zip(tests, value, strict=True))
            )
        case _:
            return _comparison("$eq", condition)


def _comparison(name: str, operand: Any) -> Test:
    if name in _EQUALITIES:
        return lambda value: _EQUALITIES[name](value, operand)
    if name in _RANGES:
        return lambda value: _RANGES[name](_number(value), _number(operand))
    raise AnnalistError("invalid", f'filter: unknown operator "{name}"')


def _number(value: Any) -> float:
    """What is not a number lies in no range. `InMemoryStore` would fail the whole search over it."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return float("nan")
