"""Runs a query in DuckDB, with views of just the tables and columns that it mentions."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import duckdb
import pyarrow

from . import _fleet
from ._events import Value

_Node: TypeAlias = dict[str, Value]

# What DuckDB says of a name that is neither its own nor a table that the query has made.
_MISSING_TABLE = re.compile(r"Catalog Error: Table with name (.+?) does not exist!", re.DOTALL)


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _nodes(tree: Value) -> Iterator[_Node]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    for child in tree if isinstance(tree, list) else ():
        yield from _nodes(child)


def _words(value: Value) -> set[str]:
    return {str(word).lower() for word in (value if isinstance(value, list) else [value]) if word}


def mentioned_columns(connection: duckdb.DuckDBPyConnection, query: str) -> set[str] | None:
    """In lower case. None if the query may use a column without naming it.

    DuckDB does not tell an Arrow stream which columns it needs, so they come from its parser.
    """
    [(text,)] = connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    tree = json.loads(text)
    names: set[str] = set()
    bare: set[str] = set()
    tables: set[str] = set()
    for node in _nodes(tree):
        is_table = node.get("type") == "BASE_TABLE"
        if (
            node.get("class") in ("STAR", "POSITIONAL_REFERENCE")
            or node.get("type") in ("PIVOT", "SHOW_REF", "TABLE_FUNCTION")
            or node.get("ref_type") == "NATURAL"
            or (is_table and node.get("column_name_alias"))
        ):
            return None
        path = node.get("column_names")
        names |= _words(path) | _words(node.get("using_columns"))
        if isinstance(path, list):
            bare |= _words(path[-1:])
        if node.get("class") == "FUNCTION":
            # In func.upper(), the parser takes the column for a schema.
            names |= _words(node.get("schema"))
        if "sample" in node:
            tables |= _words(node.get("table_name")) | _words(node.get("alias"))
    # A table's name as a value is its whole row.
    return None if tree["error"] or bare & tables else names


class Database:
    def __init__(self, files: Sequence[str], report: _fleet.Report, scratch: str) -> None:
        self._connection = duckdb.connect(
            config={"autoinstall_known_extensions": False, "temp_directory": scratch}
        )
        self._connection.execute("SET python_enable_replacements = false")
        self._connection.execute("SET enable_progress_bar = false")
        self._files = files
        self._report = report
        self._schemas: dict[str, pyarrow.Schema] = {}

    def _define(self, name: str, columns: set[str] | None) -> None:
        schema = self._schemas[name]
        if columns is not None:
            fields = [field for field in schema if field.name.lower() in columns]
            schema = pyarrow.schema(fields or [schema.field("host")])
        # DuckDB reads the parts of a union in parallel.
        count = min(len(os.sched_getaffinity(0)), len(self._files))
        parts = [f"{name} {number}" for number in range(count)]
        for number, part in enumerate(parts):
            start, end = (len(self._files) * at // count for at in (number, number + 1))
            chain = _fleet.Chain(self._files[start:end], name, schema, self._report)
            self._connection.register(part, chain)
        union = " UNION ALL ".join(f"FROM {_quote(part)}" for part in parts)
        self._connection.execute(f"CREATE OR REPLACE TEMP VIEW {_quote(name)} AS {union}")

    def _execute(self, statement: str, columns: set[str] | None) -> None:
        for name in self._schemas:
            self._define(name, columns)
        while True:
            try:
                self._connection.execute(statement)
                return
            except duckdb.CatalogException as error:
                missing = _MISSING_TABLE.match(str(error))
                if not missing or missing[1] in self._schemas:
                    raise
                name = missing[1]
            self._schemas[name] = _fleet.common_schema(self._files, name, self._report)
            self._define(name, columns)

    def run(self, query: str) -> duckdb.DuckDBPyConnection:
        """Runs each statement. Fetch the last one's rows from the result."""
        statements = self._connection.extract_statements(query)
        if not statements:
            raise duckdb.ParserException("the query is empty")
        for statement in statements:
            # An earlier statement may have made a view or a macro that uses any column.
            alone = len(statements) == 1
            columns = mentioned_columns(self._connection, statement.query) if alone else None
            try:
                self._execute(statement.query, columns)
            except duckdb.BinderException:
                if columns is None:
                    raise
                # So that the message suggests from all the columns.
                self._execute(statement.query, None)
        return self._connection

    def close(self) -> None:
        self._connection.close()
