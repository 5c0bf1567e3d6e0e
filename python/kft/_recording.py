"""An open recording, and its events."""

import os
import weakref
from collections.abc import Sequence
from typing import TypeAlias

from . import _events, _library
from ._events import Event

Filter: TypeAlias = "str | int | bool | None | Sequence[str | int]"


class Error(Exception):
    """A recording cannot be opened or is damaged, a filter is refused, or memory has run out."""


class Recording:
    """An iterator of events in time order. A damaged file gives all that is intact, then raises."""

    def __init__(self, path: str | os.PathLike[str], flags: int) -> None:
        name = os.fsencode(path)
        if b"\0" in name:
            raise Error("the path has a NUL in it")
        try:
            self._library = _library.load()
        except OSError as cause:
            raise Error(f"{cause}; install libkft with 'make install'") from cause
        self._handle: int = self._library.kft_open(name, flags)
        self._close = weakref.finalize(self, self._library.kft_close, self._handle)
        self._check()

    def _filter(self, name: str, value: Filter) -> None:
        if isinstance(value, Sequence) and not isinstance(value, str):
            for each in value:
                self._filter(name, each)
        elif value is not None and value is not False:
            text = None if value is True else os.fsencode(str(value))
            if "\0" in f"{name}{value}":
                raise Error(f"the filter {name!r} has a NUL in it")
            self._library.kft_filter(self._handle, os.fsencode(name.replace("_", "-")), text)
            self._check()

    def _open_handle(self) -> int:
        if not self._close.alive:
            raise ValueError("the recording is closed")
        return self._handle

    def _check(self, kind: type[Error] = Error) -> None:
        message: bytes | None = self._library.kft_error(self._handle)
        if message:
            raise kind(message.decode(errors="backslashreplace"))

    @property
    def lost(self) -> int:
        """How many events the kernel lost; it is whole at the end. Each place has a kft:lost."""
        count: int = self._library.kft_lost(self._open_handle())
        return count

    def close(self) -> None:
        self._close()

    def __iter__(self) -> "Recording":
        return self

    def __next__(self) -> Event:
        event = self._library.kft_next(self._open_handle())
        line = self._library.kft_event_json(event) if event else None
        if not line:
            self._check()
            raise StopIteration
        return _events.parse(line)

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(
    path: str | os.PathLike[str],
    *,
    tasks: bool = False,
    mappings: bool = False,
    **filters: Filter,
) -> Recording:
    """`tasks` adds forks, execs, renames and exits to the events, and `mappings` adds those.

    Other keywords are the filters of kft-report(1), such as comm="cat" or slower_than="1ms".
    True gives a flag, a list repeats the filter, and None or False leaves it out.
    """
    recording = Recording(path, tasks * _library.WITH_TASKS | mappings * _library.WITH_MAPPINGS)
    for name, value in filters.items():
        recording._filter(name, value)
    return recording
