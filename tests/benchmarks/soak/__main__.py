"""A working day in minutes: does memory grow, or anything slow down? Exits with 1 if so.

python -m tests.benchmarks.soak [--hours 8] [--turns 1000] [--embedded]
"""

import argparse
import asyncio
import sys

from services.runtime.processes import limit_thread_pools


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=8, help="of audio; 0 leaves that part out")
    parser.add_argument("--turns", type=int, default=1000, help="0 leaves that part out")
    parser.add_argument("--embedded", action="store_true", help="a real chat model answers")
    asked = parser.parse_args()
    limit_thread_pools()
    from tests.benchmarks.soak import audio, turns

    faults = []
    if asked.hours:
        faults += audio.run(asked.hours)
    if asked.turns:
        faults += asyncio.run(turns.run(asked.turns, asked.embedded))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
