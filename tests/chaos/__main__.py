"""Kills and freezes the services of a real talk, and checks that it goes on with nothing lost."""

import argparse
import asyncio
import shutil
import statistics
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from services.cli.tasks import run
from services.runtime.processes import wanted
from services.runtime.settings_loader import load_settings
from tests.chaos.faults import plan, survive
from tests.chaos.subject import MAX_QUESTIONS, Missed, subject

MAX_FAULTS = 1000
ANSWER_LIMIT_S = 5  # from the service being back, the time to say the question included


def keep_logs(it):
    kept = shutil.copytree(it.settings.paths.logs, tempfile.mkdtemp() + "/logs")
    Path(kept, "events.txt").write_text("\n".join(map(repr, it.events)))
    return kept


async def endure(settings, faults, times):
    """After a failure the talk starts afresh, so that one fault is not counted many times."""
    while faults:
        async with subject(settings) as it:
            await it.command("Remind me in ten hours to go home.")
            for _ in range(MAX_QUESTIONS // 3):
                if not faults:
                    return
                fault = faults.pop(0)
                try:
                    back_s, answered_s = await survive(it, fault)
                except Missed as missed:
                    print(f"FAIL  {fault}: {missed}. The logs are in {keep_logs(it)}")
                    break
                times.append((fault, back_s, answered_s))
                verdict = "ok  " if answered_s <= ANSWER_LIMIT_S else "SLOW"
                print(f"{verdict}  {fault}: back in {back_s:.1f} s, answered in {answered_s:.1f} s")


async def main(args, scratch):
    cv2.imwrite(view := f"{scratch}/room.png", np.full((240, 320, 3), 128, np.uint8))
    settings = load_settings().model_copy(update={"camera": view})
    services = args.services or [*(process.name for process in wanted(settings)), "watchers"]
    faults, times = plan(args.seed, args.faults, set(services)), []
    await asyncio.gather(*(endure(settings, faults, times) for _ in range(args.talks)))
    prompt = sum(answered_s <= ANSWER_LIMIT_S for *_, answered_s in times)
    print(f"Of {args.faults} faults, {len(times)} were survived, and {prompt} of those in time.")
    rows = {
        "back after a kill": [back for fault, back, _ in times if fault.how == "kill"],
        "back after a freeze": [back for fault, back, _ in times if fault.how == "freeze"],
        "from then to the next answer": [answer for *_, answer in times],
    }
    for name, seconds in rows.items():
        if seconds:
            print(f"{name}: p50 {statistics.median(seconds):.1f} s, worst {max(seconds):.1f} s")
    return prompt < args.faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("services", nargs="*", metavar="SERVICE", help="default: all that run")
    parser.add_argument("-n", "--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--talks", type=int, default=1, choices=range(1, 9), help="side by side")
    arguments = parser.parse_args()
    if not 1 <= arguments.faults <= MAX_FAULTS:
        parser.error(f"a run has 1 to {MAX_FAULTS} faults")
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder, suppress(KeyboardInterrupt):
        sys.exit(run(main(arguments, folder)))
    sys.exit("Stopped.")
