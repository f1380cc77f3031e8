"""Two machines on one: two network namespaces, joined by a cable and to nothing else."""

import ctypes
import os
import subprocess
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

MAIN, OTHER = "10.77.0.1", "10.77.0.2"
_CLONE_NEWNET = 0x40000000
_NOBODY = "02:00:00:00:00:01"


class NoNamespaces(Exception):
    """This machine, or this user, cannot make them."""


def _ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


class Network:
    def __init__(self):
        self._main, self._other = (f"deskmate-{uuid.uuid4().hex[:12]}" for _ in range(2))
        self._ends = ((self._main, MAIN, OTHER), (self._other, OTHER, MAIN))

    @contextmanager
    def entered(self):
        """Meanwhile this thread, and all that it starts, is on the main machine."""
        with ExitStack() as stack:
            try:
                for name in (self._main, self._other):
                    _ip("netns", "add", name)
                    stack.callback(_ip, "netns", "delete", name)
                peer = ("peer", "name", "cable", "netns", self._other)
                _ip("-n", self._main, "link", "add", "cable", "type", "veth", *peer)
            except (OSError, subprocess.CalledProcessError) as error:
                reason = getattr(error, "stderr", None) or error
                raise NoNamespaces(f"needs iproute2, and root on Linux: {reason}") from None
            for name, address, _ in self._ends:
                _ip("-n", name, "address", "add", f"{address}/24", "dev", "cable")
                for device in ("lo", "cable"):
                    _ip("-n", name, "link", "set", device, "up")
            stack.callback(_enter, stack.enter_context(Path("/proc/thread-self/ns/net").open()))
            _enter(stack.enter_context(Path("/run/netns", self._main).open()))
            yield self

    def on_other(self, home, **variables):
        """The words that make a command run on the other machine."""
        settings = (f"{name}={value}" for name, value in variables.items())
        return ("ip", "netns", "exec", self._other, "env", f"DESKMATE_HOME={home}", *settings)

    def cut(self):
        """Packets vanish, and neither end is told."""
        for name, _, peer in self._ends:
            _ip("-n", name, "neighbour", "replace", peer, "lladdr", _NOBODY, "dev", "cable")

    def mend(self):
        for name, _, peer in self._ends:
            _ip("-n", name, "neighbour", "delete", peer, "dev", "cable")

    def ports_listened_on(self):
        """By the main machine, other than on its loopback."""
        table = subprocess.check_output(["ss", "-Hltn"], text=True)
        places = (line.split()[3].rpartition(":") for line in table.splitlines())
        return [int(port) for host, _, port in places if host != "127.0.0.1"]


def _enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET):
        raise NoNamespaces(os.strerror(ctypes.get_errno()))
