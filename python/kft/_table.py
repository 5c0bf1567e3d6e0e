"""One table of one recording, as an Arrow stream. pyarrow is imported only when one is made."""

import ctypes
import errno
import itertools
import os
import warnings
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from . import _library, _recording
from ._recording import Error, Filter

if TYPE_CHECKING:
    import pyarrow


class NoSuchTable(Error):
    """The recording has no event of that kind."""


class IncompleteWarning(UserWarning):
    """Rows are missing from a table, as when the kernel lost events."""


_numbers = itertools.count(1)
# A stream may outlive its table, so libkft is given a number in place of the object.
_tables: "weakref.WeakValueDictionary[int, Table]" = weakref.WeakValueDictionary()


def _warn(message: str) -> None:
    warnings.warn(message, IncompleteWarning)


def _on_loss(number: int, text: bytes) -> bool:
    message = text.decode(errors="backslashreplace")
    owner = _tables.get(number)
    try:
        (owner._note_loss if owner else _warn)(message)
    except BaseException:
        # It cannot be raised through C. The stream fails in its place.
        return False
    return True


_loss_handler = _library.LossHandler(_on_loss)


def _encode(name: str) -> bytes:
    if "\0" in name:
        raise Error(f"the name {name!r} has a NUL in it")
    return os.fsencode(name)


class Table:
    """It follows Arrow's PyCapsule protocol. Each consumer reads the file anew, in batches."""

    def __init__(
        self,
        open_recording: Callable[[], _recording.Recording],
        name: str,
        columns: Sequence[str] | None,
        on_loss: Callable[[str], None] = _warn,
    ) -> None:
        self.incomplete: str | None = None  # once it has been read: why rows are missing
        self._open_recording = open_recording
        self._name = _encode(name)
        self._columns = None if columns is None else [_encode(column) for column in columns]
        self._on_loss = on_loss
        self._number = next(_numbers)
        _tables[self._number] = self
        # A pipe can be opened only once, so the first consumer gets this stream.
        self._unread = [self._open()]
        self.schema: "pyarrow.Schema" = self._unread[0].schema

    def _note_loss(self, message: str) -> None:
        self.incomplete = message
        self._on_loss(message)

    def _open(self) -> "pyarrow.RecordBatchReader":
        try:
            import pyarrow
        except ImportError as cause:
            raise Error(f"{cause}; tables need it: pip install pyarrow") from cause
        stream = _library.ArrowStream()
        columns = None
        if self._columns is not None:
            columns = (ctypes.c_char_p * (len(self._columns) + 1))(*self._columns)
        with self._open_recording() as recording:
            code = recording._library.kft_table(
                ctypes.c_void_p(recording._handle), self._name, columns, _loss_handler,
                ctypes.c_void_p(self._number), stream,
            )
            if code:
                recording._check(NoSuchTable if code == errno.ENOENT else Error)
            recording._close.detach()
        return pyarrow.RecordBatchReader._import_from_c(ctypes.addressof(stream))

    def reader(self) -> "pyarrow.RecordBatchReader":
        """For a damaged file, it raises OSError after the last intact row."""
        return self._unread.pop() if self._unread else self._open()

    def __arrow_c_schema__(self) -> object:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.reader().__arrow_c_stream__(requested_schema)


def table(
    path: str | os.PathLike[str],
    name: str,
    columns: Sequence[str] | None = None,
    *,
    tasks: bool = False,
    mappings: bool = False,
    **filters: Filter,
) -> Table:
    """A table such as "calls" or "sched_switch", for pyarrow, pandas or DuckDB.

    Only `columns` are made, or all of them for None. The keywords are those of open().
    Reading it gives an IncompleteWarning if events were lost, and fails if the file is damaged.
    """
    return Table(
        lambda: _recording.open(path, tasks=tasks, mappings=mappings, **filters),
        name,
        [columns] if isinstance(columns, str) else columns,
    )
