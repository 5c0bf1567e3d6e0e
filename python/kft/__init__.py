"""Reads the recordings of kft and trace-cmd.

    for event in kft.open("trace.dat"):
        print(event.time, event.comm, event.name, event.fields)

    calls = pyarrow.table(kft.table("trace.dat", "calls"))
"""

from ._events import Change, Event, Frame, InlinedCall, Stack, Value
from ._recording import Error, Recording, open
from ._table import IncompleteWarning, NoSuchTable, Table, table

__all__ = [
    "Change", "Error", "Event", "Frame", "IncompleteWarning", "InlinedCall", "NoSuchTable",
    "Recording", "Stack", "Table", "Value", "open", "table",
]

# Tracebacks and pickles use the public names.
for _class in Error, IncompleteWarning, NoSuchTable, Recording, Table:
    _class.__module__ = __name__
