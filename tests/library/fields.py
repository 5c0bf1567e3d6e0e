"""fields.py RECORDING...: compares each value in each event's JSON with libkft's accessors."""

import ctypes
import json
import sys

kft = ctypes.CDLL("libkft.so.0")
kft.kft_open.restype = kft.kft_next.restype = ctypes.c_void_p
kft.kft_event_json.restype = kft.kft_field_text.restype = ctypes.c_char_p
kft.kft_event_name.restype = kft.kft_event_comm.restype = ctypes.c_char_p
kft.kft_field_signed.restype = ctypes.c_bool


def check(event, path, value):
    """Returns how many values it has compared."""
    text = kft.kft_field_text(event, path.encode())
    if isinstance(value, str):
        assert text == value.encode().split(b"\0")[0], (path, text)
    else:
        assert json.loads(text or "null") == value, (path, text)
    if isinstance(value, int):
        number = ctypes.c_int64()
        assert kft.kft_field_signed(event, path.encode(), ctypes.byref(number)) == (value < 2**63)
        assert value >= 2**63 or number.value == value, path
    assert kft.kft_field_text(event, f"{path}.absent".encode()) is None
    if isinstance(value, list):
        value = dict(enumerate(value))
    parts = value if isinstance(value, dict) else {}
    return 1 + sum(check(event, f"{path}.{key}", part) for key, part in parts.items())


compared = 0
for file in sys.argv[1:]:
    recording = ctypes.c_void_p(kft.kft_open(file.encode(), 3))
    while event := ctypes.c_void_p(kft.kft_next(recording)):
        record = json.loads(kft.kft_event_json(event))
        assert kft.kft_event_name(event).decode() == record["event"]
        assert (kft.kft_event_comm(event) or b"").decode() == record.get("comm", "")
        for name, value in record["fields"].items():
            compared += 0 if "." in name else check(event, name, value)
    kft.kft_close(recording)
print(compared)
