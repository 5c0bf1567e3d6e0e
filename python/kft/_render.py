"""Prints a query's rows by the rules of kft's own tables, so that traced text stays text."""

import decimal
import itertools
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TypeAlias

Row: TypeAlias = Sequence[object]

# Those of lib/base/escape.c: controls, and what is invisible or reorders text.
_UNSAFE = re.compile(
    "[\0-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\udc80-\udcff\ufeff\uffa0\ufff9-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e007f]"
)
# A long result is printed as it comes, with the widths of its first rows.
_MEASURED_ROWS = 1000


def _escape_character(match: re.Match[str]) -> str:
    short = {"\n": "\\n", "\t": "\\t"}.get(match[0])
    return short or "".join(f"\\x{byte:02x}" for byte in match[0].encode(errors="surrogateescape"))


def escape(text: str) -> str:
    return _UNSAFE.sub(_escape_character, text)


def _is_number(value: object) -> bool:
    return isinstance(value, (int, float, decimal.Decimal)) and not isinstance(value, bool)


def _plain(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _json_object(members: Iterator[tuple[object, object]]) -> str:
    return "{" + ",".join(f"{_json(_plain(key))}:{_json(value)}" for key, value in members) + "}"


def _json(value: object) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if _is_number(value):
        return str(value)
    if isinstance(value, dict):
        return _json_object(iter(value.items()))
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(_json, value)) + "]"
    text = json.dumps(_plain(value), ensure_ascii=False)
    return _UNSAFE.sub(lambda match: json.dumps(match[0])[1:-1].replace("\x7f", "\\u007f"), text)


def _text(value: object) -> str:
    return _json(value) if isinstance(value, (bool, dict, list, tuple)) else escape(_plain(value))


def _csv(value: object) -> str:
    text = "" if value is None else _text(value)
    # A spreadsheet would evaluate it.
    if not _is_number(value) and text.lstrip(" ").startswith(("=", "+", "-", "@")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search('[",;]', text) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = (character for character in text if not unicodedata.combining(character))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in shown)


def as_json(names: Sequence[str], rows: Iterator[Row]) -> Iterator[str]:
    return (_json_object(zip(names, row)) for row in rows)


def as_csv(names: Sequence[str], rows: Iterator[Row]) -> Iterator[str]:
    return (",".join(map(_csv, row)) for row in itertools.chain([names], rows))


def as_text(names: Sequence[str], rows: Iterator[Row]) -> Iterator[str]:
    def cells(row: Row) -> list[str]:
        return ["-" if value is None else _text(value) for value in row]

    first: list[Row] = [names, *itertools.islice(rows, _MEASURED_ROWS)]
    widths = [max(map(_width, column)) for column in zip(*map(cells, first))]
    numeric = [any(map(_is_number, column)) for column in zip(*first)]
    for row in itertools.chain(first, rows):
        line = []
        for text, width, is_numeric in zip(cells(row), widths, numeric):
            padding = " " * (width - _width(text))
            line.append(padding + text if is_numeric else text + padding)
        yield "  ".join(line).rstrip(" ")
