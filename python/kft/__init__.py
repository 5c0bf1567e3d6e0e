"""Reads the recordings of kft and trace-cmd.

    for event in kft.open("trace.dat"):
        print(event.time, event.comm, event.name, event.fields)
"""

import os
import weakref

from . import _events, _library
from ._events import Change, Event, Frame, Stack, Value

__all__ = ["Change", "Error", "Event", "Frame", "Recording", "Stack", "Value", "open"]


class Error(Exception):
    """A recording cannot be opened, or is damaged."""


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

    def _open_handle(self) -> int:
        if not self._close.alive:
            raise ValueError("the recording is closed")
        return self._handle

    def _check(self) -> None:
        message: bytes | None = self._library.kft_error(self._handle)
        if message:
            raise Error(message.decode(errors="backslashreplace"))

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
        if not event:
            self._check()
            raise StopIteration
        return _events.parse(self._library.kft_event_json(event))

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(path: str | os.PathLike[str], *, tasks: bool = False, mappings: bool = False) -> Recording:
    """`tasks` adds forks, execs, renames and exits to the events, and `mappings` adds those."""
    return Recording(path, tasks * _library.WITH_TASKS | mappings * _library.WITH_MAPPINGS)
