"""Prints each exec and rename in a recording, and each other event with its caller."""

import sys

import kft

try:
    for event in kft.open(sys.argv[1] if len(sys.argv) > 1 else "trace.dat", tasks=True):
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
