"""Events, made from the JSON that kft-report(1) describes."""

import enum
import json
from dataclasses import dataclass
from typing import TypeAlias, TypedDict

Value: TypeAlias = "int | bool | str | None | list[Value] | dict[str, Value]"


class Change(enum.Enum):
    """What has happened to a task. An exec drops a process's mappings, and a rename keeps them."""

    FORK = "kft:fork"
    EXEC = "kft:exec"
    RENAME = "kft:comm"
    EXIT = "kft:exit"
    MAPPING = "kft:mmap"


@dataclass(frozen=True, slots=True)
class InlinedCall:
    function: str
    call_source: str | None  # where it is called from
    call_line: int | None


@dataclass(frozen=True, slots=True)
class Frame:
    address: int
    function: str | None
    offset: int | None  # in the function or, without one, in the file
    file: str | None  # a program, a library or a module's name
    source: str | None
    line: int | None
    inlined: tuple[InlinedCall, ...] = ()  # those that the address is in, innermost first


@dataclass(frozen=True, slots=True)
class Stack:
    frames: tuple[Frame, ...]  # innermost first; empty if no stack was taken
    is_cut: bool  # or lost


@dataclass(frozen=True, slots=True)
class Event:
    name: str  # such as "sched:sched_switch"
    time: int  # in nanoseconds
    cpu: int
    tid: int | None
    pid: int | None
    comm: str | None
    fields: dict[str, Value]  # an address is a string, such as "0xffff8880"
    change: Change | None
    kernel_stack: Stack
    user_stack: Stack


class _InlinedCall(TypedDict, total=False):
    func: str
    call_source: str
    call_line: int


class _Frame(TypedDict, total=False):
    addr: str
    func: str
    offset: int
    file: str
    module: str
    source: str
    line: int
    inlined: list[_InlinedCall]


_CHANGES = {change.value: change for change in Change}


def _stack(frames: list[_Frame], end: str) -> Stack:
    return Stack(
        tuple(
            Frame(
                int(frame["addr"], 16),
                frame.get("func"),
                frame.get("offset"),
                frame.get("file", frame.get("module")),
                frame.get("source"),
                frame.get("line"),
                tuple(
                    InlinedCall(call["func"], call.get("call_source"), call.get("call_line"))
                    for call in frame.get("inlined", ())
                ),
            )
            for frame in frames
        ),
        end != "whole",
    )


def parse(line: bytes) -> Event:
    record = json.loads(line)
    return Event(
        record["event"],
        record["ts"],
        record["cpu"],
        record.get("tid"),
        record.get("pid"),
        record.get("comm"),
        record["fields"],
        _CHANGES.get(record["event"]),
        _stack(record.get("kstack", []), record.get("kstack_end", "whole")),
        _stack(record.get("ustack", []), record.get("ustack_end", "whole")),
    )
