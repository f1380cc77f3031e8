"""The machines and Pythons that every dependency has a wheel for. onnxruntime sets each limit.

Run as a program, it exits with 0 if the Python that runs it will do.
"""

import platform
import shutil
import subprocess
import sys
import sysconfig

OLDEST, NEWEST = 11, 14  # of Python 3
PYTHONS = f"3.{OLDEST} to 3.{NEWEST}"
OLDEST_GLIBC = (2, 28)
OLDEST_DARWIN = 23  # macOS 14. Its own number is hidden from a Python that was built long ago.


def machine_fault():
    """What no other Python would mend."""
    system, processor = platform.system(), platform.machine()
    if system == "Darwin":
        # Under Rosetta the processor seems to be Intel's, but the kernel's name gives it away.
        if processor != "arm64" and "ARM64" not in platform.version():
            return _lacking("an Intel Mac", "Apple silicon")
        if int(platform.release().split(".")[0]) < OLDEST_DARWIN:
            return _lacking("this macOS", "macOS 14 or later")
    elif system == "Linux":
        if processor not in ("x86_64", "aarch64"):
            return _lacking(f"this processor ({processor})", "x86-64 or 64-bit Arm")
        library, version = platform.libc_ver()
        if library != "glibc" or tuple(map(int, version.split(".")[:2])) < OLDEST_GLIBC:
            found = f"glibc {version}" if library == "glibc" else "a Linux without glibc"
            return _lacking(found, "glibc {}.{} or later".format(*OLDEST_GLIBC))
    else:
        return f"Deskmate does not run on {system}. It needs Linux or macOS."
    return None


def python_fault():
    if not (3, OLDEST) <= sys.version_info[:2] <= (3, NEWEST):
        found = platform.python_version()
    elif platform.python_implementation() != "CPython":
        found = platform.python_implementation()
    elif sysconfig.get_config_var("Py_GIL_DISABLED"):
        found = "a free-threaded build"
    elif sys.maxsize < 2**32:
        found = "a 32-bit build"
    elif (platform.system(), platform.machine()) == ("Darwin", "x86_64"):
        found = "an Intel build, under Rosetta"
    else:
        return None
    return (
        f"This Python is {found}, which Deskmate's libraries have no wheels for. "
        f"It needs a standard 64-bit Python, {PYTHONS}."
    )


def suitable_python():
    if not python_fault():
        return sys.executable
    names = [f"python3.{minor}" for minor in range(NEWEST, OLDEST - 1, -1)]
    for python in filter(None, map(shutil.which, [*names, "python3"])):
        if subprocess.call([python, __file__], stderr=subprocess.DEVNULL) == 0:
            return python
    return None


def _lacking(found, needed):
    return (
        f"Deskmate does not run on {found}, for which onnxruntime has no wheel. It needs {needed}."
    )


if __name__ == "__main__":
    sys.exit(python_fault())
