"""The few functions of libkft that the module calls."""

import ctypes
import functools

WITH_TASKS = 1
WITH_MAPPINGS = 2

LossHandler = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_char_p)
# Room for a struct ArrowArrayStream.
ArrowStream = ctypes.c_void_p * 5


@functools.cache
def load() -> ctypes.CDLL:
    """Raises OSError if libkft is not installed."""
    library = ctypes.CDLL("libkft.so.0")
    library.kft_open.argtypes = [ctypes.c_char_p, ctypes.c_uint]
    library.kft_open.restype = ctypes.c_void_p
    library.kft_filter.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p]
    library.kft_filter.restype = ctypes.c_bool
    for function, result in (
        (library.kft_close, None),
        (library.kft_next, ctypes.c_void_p),
        (library.kft_error, ctypes.c_char_p),
        (library.kft_lost, ctypes.c_uint64),
        (library.kft_event_json, ctypes.c_char_p),
    ):
        function.argtypes = [ctypes.c_void_p]
        function.restype = result
    return library
