"""Which devices the system has as its defaults now. PortAudio reads them only as it starts.

Only macOS has to be asked. On Linux the default is the sound server, which moves the stream itself.
"""

import ctypes
import functools
import sys
from typing import Literal

Direction = Literal["input", "output"]

_FRAMEWORK = "/System/Library/Frameworks/CoreAudio.framework/CoreAudio"
_SYSTEM_OBJECT = 1
_DEFAULT_DEVICE = {"input": b"dIn ", "output": b"dOut"}
_RUN_LOOP = b"rnlp"


def default_device(direction: Direction) -> int:
    """An id that changes when the stream has to be opened anew. It does not disturb the stream."""
    device = ctypes.c_uint32()  # stays 0 if there is none
    if core_audio := _core_audio():
        size = ctypes.c_uint32(ctypes.sizeof(device))
        address = _address(_DEFAULT_DEVICE[direction])
        core_audio.AudioObjectGetPropertyData(
            _SYSTEM_OBJECT, address, 0, None, ctypes.byref(size), ctypes.byref(device)
        )
    return device.value


@functools.cache
def _core_audio() -> ctypes.CDLL | None:
    core_audio = ctypes.CDLL(_FRAMEWORK) if sys.platform == "darwin" else None
    if core_audio:
        # Otherwise Core Audio may deliver changes on the main run loop, which this process never
        # runs.
        none = ctypes.c_void_p()
        core_audio.AudioObjectSetPropertyData(
            _SYSTEM_OBJECT, _address(_RUN_LOOP), 0, None, ctypes.sizeof(none), ctypes.byref(none)
        )
    return core_audio


def _address(selector: bytes) -> ctypes.Array[ctypes.c_uint32]:
    """An AudioObjectPropertyAddress: the selector, the global scope and the main element."""
    return (ctypes.c_uint32 * 3)(int.from_bytes(selector), int.from_bytes(b"glob"), 0)
