"""The debug window, in a process of its own.

A separate process gives the window the main thread, which macOS requires. It also keeps the vision
service alive when Qt finds no display and aborts.
"""

import asyncio
import pickle
import sys
import threading
from collections import deque
from contextlib import suppress

import cv2
from cv2.typing import MatLike

_TITLE = "Deskmate camera"
_POLL_MS = 30
_CLOSING_KEYS = (ord("q"), 27)


class Window:
    def __init__(self) -> None:
        self._pipe: asyncio.StreamWriter | None = None

    async def run(self) -> bool:
        """Show the window until it closes, and return whether the user closed it."""
        viewer = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", __name__, stdin=asyncio.subprocess.PIPE
        )
        self._pipe = viewer.stdin
        try:
            return await viewer.wait() == 0
        finally:
            self._pipe = None
            with suppress(ProcessLookupError):
                viewer.kill()
            await viewer.wait()

    def show(self, image: MatLike) -> None:
        """Send an image to the window, or drop it if the previous one has not been read yet."""
        pipe = self._pipe
        if pipe and not pipe.is_closing() and not pipe.transport.get_write_buffer_size():
            pipe.write(pickle.dumps(image))


def _receive(newest: deque[MatLike]) -> None:
    # Open a separate file object: Python aborts at exit if a thread is still reading `sys.stdin`.
    with open(0, "rb") as pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            newest.append(pickle.load(pipe))


def _run_viewer() -> None:
    newest: deque[MatLike] = deque(maxlen=1)
    receiver = threading.Thread(target=_receive, args=(newest,), daemon=True)
    receiver.start()
    cv2.namedWindow(_TITLE, cv2.WINDOW_AUTOSIZE | cv2.WINDOW_GUI_NORMAL)
    while receiver.is_alive() and cv2.waitKey(_POLL_MS) not in _CLOSING_KEYS and _is_open():
        if newest:
            cv2.imshow(_TITLE, newest.pop())


def _is_open() -> bool:
    with suppress(cv2.error):  # Qt raises once its last window is closed
        return cv2.getWindowProperty(_TITLE, cv2.WND_PROP_VISIBLE) > 0
    return False


if __name__ == "__main__":
    _run_viewer()
