"""One table of many recordings, for DuckDB and Spark. A bad recording is reported, not raised."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import pyarrow

from . import _recording
from ._recording import Error
from ._table import NoSuchTable, Table

FIXED_TABLES = ("calls", "syscalls", "stacks", "tasks", "events", "recordings")
# It holds every signed and every unsigned 64-bit value.
ANY_INTEGER = pyarrow.decimal128(20, 0)


@dataclass(frozen=True)
class Problem:
    file: str
    message: str  # it names the file
    is_damage: bool  # or else the file is sound, and the trace in it has gaps


Report: TypeAlias = Callable[[Problem], None]


def note(known: dict[str, Problem], new: Problem) -> bool:
    """Keeps one problem for each file: damage outranks loss, and a total a count so far."""
    def rank(problem: Problem) -> tuple[bool, bool]:
        return problem.is_damage, " so far: " not in problem.message

    is_news = new.file not in known or rank(new) > rank(known[new.file])
    if is_news:
        known[new.file] = new
    return is_news


def _open(file: str, name: str, columns: Sequence[str] | None, report: Report) -> Table:
    return Table(
        lambda: _recording.open(file),
        name,
        columns,
        lambda message: report(Problem(file, message, False)),
    )


def _common_type(a: pyarrow.DataType, b: pyarrow.DataType) -> pyarrow.DataType:
    if a == b:
        return a
    if pyarrow.types.is_list(a) and pyarrow.types.is_list(b):
        return pyarrow.list_(_common_type(a.value_type, b.value_type))
    if all(pyarrow.types.is_integer(each) or each == ANY_INTEGER for each in (a, b)):
        return ANY_INTEGER
    return pyarrow.string()


def common_schema(files: Sequence[str], name: str, report: Report) -> pyarrow.Schema:
    """The columns that any recording has. It raises if none has the table."""
    types: dict[str, pyarrow.DataType] = {}
    refusal: Error | None = None
    for file in files:
        try:
            schema = _open(file, name, None, report).schema
        except NoSuchTable as error:
            refusal = refusal if isinstance(refusal, NoSuchTable) else error
            continue
        except Error as error:
            report(Problem(file, str(error), True))
            continue
        for field in schema:
            types[field.name] = _common_type(types.get(field.name, field.type), field.type)
        if name.lower() in FIXED_TABLES:
            break
    if not types:
        raise refusal or Error(f"no recording can give the table '{name}'")
    return pyarrow.schema(types.items())


def _convert(batch: pyarrow.RecordBatch, field: pyarrow.Field) -> pyarrow.Array:
    if field.name not in batch.schema.names:
        return pyarrow.nulls(batch.num_rows, field.type)
    column = batch.column(field.name)
    if column.type == field.type:
        return column
    if pyarrow.types.is_list(column.type) and pyarrow.types.is_string(field.type):
        values = column.to_pylist()
        return pyarrow.array([None if x is None else json.dumps(x) for x in values], field.type)
    return column.cast(field.type)


def batches(
    file: str, name: str, schema: pyarrow.Schema, report: Report
) -> Iterator[pyarrow.RecordBatch]:
    """The intact rows of a recording, in that schema. A column that it lacks is NULL."""
    table = None
    try:
        columns = schema.names
        if name.lower() not in FIXED_TABLES:
            own = _open(file, name, None, report).schema.names
            columns = [column for column in columns if column in own]
        table = _open(file, name, columns, report)
        for batch in table.reader():
            arrays = [_convert(batch, field) for field in schema]
            yield pyarrow.RecordBatch.from_arrays(arrays, schema=schema)
    except NoSuchTable:
        return
    except (Error, OSError) as error:
        message = str(error).removeprefix("IOError: ")
        # The damage is one cause of that. Any other must not be hidden by it.
        if table and table.incomplete and "; " in table.incomplete:
            message += "; " + table.incomplete
        report(Problem(file, message, True))


class Chain:
    """Recordings one after another, with only one open at a time. It may be read many times."""

    def __init__(
        self, files: Sequence[str], name: str, schema: pyarrow.Schema, report: Report
    ) -> None:
        self.schema = schema
        self._files = files
        self._name = name
        self._report = report

    def __iter__(self) -> Iterator[pyarrow.RecordBatch]:
        for file in self._files:
            yield from batches(file, self._name, self.schema, self._report)

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        reader = pyarrow.RecordBatchReader.from_batches(self.schema, iter(self))
        return reader.__arrow_c_stream__(requested_schema)
