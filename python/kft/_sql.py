"""kft-sql, which `kft sql` runs. kft-sql(1) is its manual."""

import argparse
import contextlib
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from . import _render
from ._recording import Error

if TYPE_CHECKING:
    from ._fleet import Problem, Report

_FETCH_ROWS = 4096
_ENGINES = ("duckdb", "pyarrow")


def _say(prefix: str, message: str) -> None:
    """As libkft's errors have it, the lines after the first are hints."""
    for line in message.split("\n"):
        print(prefix + _render.escape(line), file=sys.stderr)
        prefix = "hint: "


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="kft sql")
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="print JSON Lines")
    forms.add_argument("--csv", action="store_true", help="print CSV, with a header")
    parser.add_argument("--parquet", metavar="DIR", help="write every table to DIR/TABLE.parquet")
    parser.add_argument("files", nargs="*", metavar="QUERY FILE")
    options = parser.parse_args()
    first = options.files[0] if options.files else ""
    has_query = options.parquet is None or (len(first.split()) > 1 and not os.path.exists(first))
    if has_query and not options.files:
        parser.error("missing the query")
    options.query = options.files.pop(0) if has_query else None
    options.files = options.files or ["trace.dat"]
    return options


def _rereadable(file: str, scratch: str) -> str:
    """Each table is a pass over the recording, so a pipe is copied first."""
    if file != "-" and not (os.path.exists(file) and stat.S_ISFIFO(os.stat(file).st_mode)):
        return file
    path = os.path.join(tempfile.mkdtemp(dir=scratch), "stdin" if file == "-" else "pipe")
    with open(0 if file == "-" else file, "rb", closefd=file != "-") as source:
        with open(path, "wb") as copy:
            shutil.copyfileobj(source, copy)
    return path


def _print(lines: Iterator[str]) -> None:
    command = os.environ.get("PAGER", "less" if shutil.which("less") else "")
    with contextlib.suppress(BrokenPipeError), contextlib.ExitStack() as stack:
        fd = sys.stdout.fileno()
        if os.isatty(fd) and command not in ("", "cat"):
            pager = subprocess.Popen(
                command, shell=True, stdin=subprocess.PIPE, env={"LESS": "FRX", **os.environ}
            )
            stack.enter_context(pager)
            assert pager.stdin
            fd = pager.stdin.fileno()
        with open(fd, "w", encoding="utf-8", closefd=False) as out:
            out.writelines(line + "\n" for line in lines)


def _query(
    options: argparse.Namespace, files: Sequence[str], report: "Report", scratch: str
) -> None:
    import duckdb

    from ._query import Database

    def rows() -> Iterator[_render.Row]:
        while some := result.fetchmany(_FETCH_ROWS):
            yield from some

    render = _render.as_json if options.json else _render.as_csv if options.csv else _render.as_text
    try:
        with contextlib.closing(Database(files, report, scratch)) as database:
            result = database.run(options.query)
            if result.description:
                _print(render([column[0] for column in result.description], rows()))
    except duckdb.Error as cause:
        lines = [line for line in str(cause).split("\n") if line]
        raise Error("cannot run the query: " + "\n".join(lines)) from cause


def _run(options: argparse.Namespace, report: "Report") -> None:
    with tempfile.TemporaryDirectory(prefix="kft-sql-") as scratch:
        files = [_rereadable(file, scratch) for file in options.files]
        if options.parquet is not None:
            from . import _parquet

            _parquet.write(files, options.parquet, report)
        if options.query is not None:
            _query(options, files, report, scratch)


def main() -> int:
    options = _parse()
    # If it can import pyarrow.dataset, DuckDB reads through a scanner whose threads run ahead. They
    # outlive a LIMIT, and abort Python as it exits. The other two are only slow to import.
    for unwanted in "pyarrow.dataset", "pandas", "numpy":
        sys.modules[unwanted] = None  # type: ignore[assignment]
    problems: "dict[str, Problem]" = {}
    failure = None

    def report(problem: "Problem") -> None:
        from ._fleet import note

        note(problems, problem)

    try:
        _run(options, report)
    except ModuleNotFoundError as error:
        if error.name not in _ENGINES:
            raise
        failure = f"cannot run SQL: {error}\ninstall the engines: pip install {' '.join(_ENGINES)}"
    except (Error, OSError) as error:
        failure = str(error)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    for _, problem in sorted(problems.items()):
        _say("kft: " if problem.is_damage else "kft: warning: ", problem.message)
    if failure:
        _say("kft: ", failure)
    return 1 if failure or any(problem.is_damage for problem in problems.values()) else 0
