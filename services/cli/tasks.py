"""Runs a command's coroutines, and stops them on a signal."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")
AnyCoroutine = Coroutine[Any, Any, object]


def run(work: Coroutine[Any, Any, Result]) -> Result:
    """Ctrl-C, SIGTERM or a lost terminal lets the work tidy up, then raises KeyboardInterrupt."""

    async def stoppable() -> Result:
        task = asyncio.create_task(work)
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if (stop, signal.getsignal(stop)) != (signal.SIGHUP, signal.SIG_IGN):  # under `nohup`
                asyncio.get_running_loop().add_signal_handler(stop, task.cancel)
        return await task

    try:
        return asyncio.run(stoppable())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def first_to_end(*works: AnyCoroutine) -> None:
    """Run all until one returns or raises, then cancel the rest."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
