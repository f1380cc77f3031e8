"""A service loads on a worker thread, but macOS allows some calls only on the main thread."""

import asyncio
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

Result = TypeVar("Result")

_loop: ContextVar[asyncio.AbstractEventLoop] = ContextVar("loop")


async def on_worker_thread(work: Callable[..., Result], *arguments: object) -> Result:
    """Like `asyncio.to_thread`, but `work` may call `on_main_thread`."""
    _loop.set(asyncio.get_running_loop())
    return await asyncio.to_thread(work, *arguments)


def on_main_thread(work: Callable[[], Result]) -> Result:
    """Runs `work` on the main thread, which blocks the event loop and the heartbeat meanwhile."""
    if threading.current_thread() is threading.main_thread():
        return work()

    async def call() -> Result:
        return work()

    return asyncio.run_coroutine_threadsafe(call(), _loop.get()).result()
