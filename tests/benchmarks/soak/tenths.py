"""A soak's figures by tenths of its length. The first tenth is the warm-up."""

import numpy as np

MAX_GROWTH = 0.05
MAX_DRIFT = 0.2  # a machine's own pace wanders by a tenth or so


def by_tenths(values, summary=np.median):
    return [float(summary(part)) for part in np.array_split(np.array(values, float), 10)]


def show(name, tenths, remark=""):
    print(f"{name:28}", *(f"{value:7.1f}" for value in tenths), remark, flush=True)


def growth(name, resident_bytes):
    """From the end of the warm-up to the end. Gives the fault, if it is one."""
    tenths = by_tenths(resident_bytes, lambda part: part[-1] / 1e6)
    return _judged(f"{name}, MB", tenths, tenths[-1] / tenths[0] - 1, MAX_GROWTH)


def drift(name, values, summary=np.median):
    """The last three tenths against the three after the warm-up."""
    tenths = by_tenths(values, summary)
    return _judged(name, tenths, np.median(tenths[-3:]) / np.median(tenths[1:4]) - 1, MAX_DRIFT)


def _judged(name, tenths, change, most):
    show(name, tenths, f" {change:+.1%}")
    return [] if change < most else [f"{name}: {change:+.1%}, and the limit is {most:.0%}."]
