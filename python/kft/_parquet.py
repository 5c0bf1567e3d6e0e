"""Writes every table of some recordings as Parquet."""

import collections
import os
import urllib.parse
from collections.abc import Sequence

import pyarrow
import pyarrow.parquet

from . import _fleet
from ._recording import Error

# These have no format, and so no table. `calls` and `syscalls` have most of them.
_MADE_UP_EVENTS = {
    "ftrace:funcgraph_entry", "ftrace:funcgraph_exit", "ftrace:function",
    "kft:cut", "kft:lost", "kft:syscall", "kft:unknown",
}
_ROW_GROUP_BYTES = 16 << 20


def _kinds(files: Sequence[str], report: _fleet.Report) -> dict[str, list[str]]:
    """The recordings that have each kind of event, by its full name."""
    kinds = collections.defaultdict(list)
    schema = pyarrow.schema([("event", pyarrow.string())])
    for file in files:
        found: set[str] = set()
        for batch in _fleet.batches(file, "events", schema, report):
            found.update(batch.column(0).unique().to_pylist())
        for kind in found - _MADE_UP_EVENTS:
            kinds[kind].append(file)
    return kinds


def _write(files: Sequence[str], name: str, path: str, report: _fleet.Report) -> None:
    schema = _fleet.common_schema(files, name, report)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        # A trace is private, like the recording that it came from.
        fd = os.open(path + ".part", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError as cause:
        raise Error(f"cannot write {path}.part: it exists\nis another kft sql writing?") from cause
    try:
        with open(fd, "wb") as out, pyarrow.parquet.ParquetWriter(
            out, schema, compression="zstd"
        ) as writer:
            group, size = [], 0
            for batch in _fleet.Chain(files, name, schema, report):
                group.append(batch)
                size += batch.nbytes
                if size >= _ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_batches(group))
                    group, size = [], 0
            if group:
                writer.write_table(pyarrow.Table.from_batches(group))
    except BaseException:
        os.unlink(path + ".part")
        raise
    os.rename(path + ".part", path)


def write(files: Sequence[str], folder: str, report: _fleet.Report) -> None:
    # Tables of an earlier run would pass for these recordings'.
    if os.path.exists(folder) and any(name.endswith(".parquet") for name in os.listdir(folder)):
        raise Error(f"cannot write to {folder}: it has Parquet files\nremove them, or name another")
    for name in _fleet.FIXED_TABLES:
        _write(files, name, os.path.join(folder, f"{name}.parquet"), report)
    kinds = _kinds(files, report)
    bare = {kind: kind.partition(":")[2] for kind in kinds}
    uses = collections.Counter([*map(str.lower, bare.values()), *_fleet.FIXED_TABLES])
    for kind, having in sorted(kinds.items()):
        # A recording can give an event any name, such as ../x.
        stem = urllib.parse.quote(bare[kind] if uses[bare[kind].lower()] == 1 else kind, safe=":")
        _write(having, kind, os.path.join(folder, f"{stem}.parquet"), report)
