"""A Spark data source for a fleet's recordings. Documentation/tables.md describes it.

    problems = kft.spark.register(spark)
    calls = spark.read.format("kft").option("columns", "host,func,self").load("/traces/*.dat")
"""

import glob
import json
import os
import sys
from collections.abc import Iterator, Mapping

import pyarrow
from pyspark import Accumulator, AccumulatorParam
from pyspark.sql import SparkSession
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from . import _fleet, _library, _render
from ._fleet import Problem
from ._recording import Error

__all__ = ["Problem", "Problems", "register"]

_Found = dict[str, Problem]


class _Merge(AccumulatorParam):  # type: ignore[misc]
    """A task may run twice, so this is a union. The driver names each problem as it arrives."""

    def __init__(self) -> None:
        self._on_driver = True

    def __getstate__(self) -> dict[str, bool]:
        return {"_on_driver": False}

    def zero(self, value: _Found) -> _Found:
        return {}

    def addInPlace(self, known: _Found, new: _Found) -> _Found:
        for problem in new.values():
            if _fleet.note(known, problem) and self._on_driver:
                print(f"kft: warning: {_render.escape(problem.message)}", file=sys.stderr)
        return known


class Problems:
    """The recordings that were damaged or incomplete, in the jobs that have ended."""

    def __init__(self, found: Accumulator) -> None:
        self._found = found

    def __iter__(self) -> Iterator[Problem]:
        return (problem for _, problem in sorted(self._found.value.items()))

    def __len__(self) -> int:
        return len(self._found.value)


def _files(options: Mapping[str, str]) -> list[str]:
    patterns = [options["path"]] if "path" in options else json.loads(options.get("paths", "[]"))
    files = []
    if not patterns:
        raise Error("no recordings: give load() a file, a folder, a pattern or a list of them")
    for pattern in patterns:
        if os.path.isdir(pattern):
            pattern = os.path.join(glob.escape(pattern), "*")
        matches = [pattern] if os.path.isfile(pattern) else sorted(glob.glob(pattern))
        found = [os.path.abspath(path) for path in matches if os.path.isfile(path)]
        if not found:
            raise Error(f"no file matches {pattern}")
        files += found
    return list(dict.fromkeys(files))


def _spark_type(kind: pyarrow.DataType) -> pyarrow.DataType:
    """Spark has no unsigned numbers."""
    if pyarrow.types.is_list(kind):
        return pyarrow.list_(_spark_type(kind.value_type))
    return _fleet.ANY_INTEGER if kind == pyarrow.uint64() else kind


def _report_to(found: Accumulator) -> _fleet.Report:
    def report(problem: Problem) -> None:
        found.add({problem.file: problem})

    return report


class _Reader(DataSourceReader):  # type: ignore[misc]
    def __init__(
        self, files: list[str], name: str, schema: pyarrow.Schema, found: Accumulator
    ) -> None:
        self._files = files
        self._name = name
        self._schema = schema
        self._found = found

    def partitions(self) -> list[InputPartition]:
        return [InputPartition(file) for file in self._files]

    def read(self, partition: InputPartition) -> Iterator[pyarrow.RecordBatch]:
        # Without libkft, every recording would pass for a damaged one.
        _library.load()
        return _fleet.batches(partition.value, self._name, self._schema, _report_to(self._found))


def _schema(options: Mapping[str, str]) -> pyarrow.Schema:
    name = options.get("table", "calls")
    problems: list[Problem] = []
    try:
        schema = _fleet.common_schema(_files(options), name, problems.append)
    except Error as error:
        # Otherwise the executors report them.
        raise Error("\n".join([str(error), *(each.message for each in problems[:5])])) from None
    columns = schema.names
    if "columns" in options:
        columns = [column.strip() for column in options["columns"].split(",")]
    for column in columns:
        if column not in schema.names:
            raise Error(f"{name} has no column '{column}'; it has {', '.join(schema.names)}")
    return pyarrow.schema((column, _spark_type(schema.field(column).type)) for column in columns)


def register(spark: SparkSession) -> Problems:
    """Adds the format "kft", whose options are `table` and `columns`."""
    found = spark.sparkContext.accumulator({}, _Merge())

    class Recordings(DataSource):  # type: ignore[misc]
        @classmethod
        def name(cls) -> str:
            return "kft"

        def schema(self) -> StructType:
            return from_arrow_schema(_schema(self.options))

        def reader(self, schema: StructType) -> DataSourceReader:
            name = self.options.get("table", "calls")
            return _Reader(_files(self.options), name, to_arrow_schema(schema), found)

    spark.dataSource.register(Recordings)
    return Problems(found)
