"""Prints each exec and rename in a recording, and each other event with its caller.

A second argument keeps only the tasks of that name.
"""

import sys

import kft

path = sys.argv[1] if len(sys.argv) > 1 else "trace.dat"
comm = sys.argv[2] if len(sys.argv) > 2 else None
try:
    for event in kft.open(path, tasks=True, comm=comm):
        if event.change is kft.Change.EXEC:
            print(event.tid, "runs", event.fields["filename"])
        elif event.change is kft.Change.RENAME:
            print(event.tid, "is named", event.fields["comm"])
        elif event.change is None:
            took = f" took {event.fields['duration']} ns" if "duration" in event.fields else ""
            caller = event.user_stack.frames[0].function if event.user_stack.frames else None
            print(event.tid, event.name + took + (f" from {caller}" if caller else ""))
except kft.Error as error:
    sys.exit(str(error))
