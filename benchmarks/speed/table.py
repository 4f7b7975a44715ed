"""The lines of the benchmark's table."""

from typing import NamedTuple

HEADER = "| Name | What | whypath | Baseline | Result | Target |\n|---|---|---|---|---|---|"


class Line(NamedTuple):
    what: str
    ours: str
    baseline: str
    result: str
    target: str = ""
    met: bool = True

    def markdown(self, name):
        target = self.target if self.met else f"{self.target}: **missed**"
        return "| " + " | ".join([f"`{name}`", *self[:4], target]) + " |"


def figure(value):
    """Three digits, and more only before the point."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def duration(seconds):
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def shown(cost):
    return f"{duration(cost.seconds)}, {cost.peak_mb:,.0f} MB"


def faster(what, ours, peer, theirs, at_least=None):
    """A line that says how many times faster `ours` is than `theirs`."""
    ratio = theirs.seconds / ours.seconds
    line = Line(what, shown(ours), f"{peer}: {shown(theirs)}", f"{figure(ratio)}× as fast")
    return line._replace(target=f"{at_least:g}×", met=ratio >= at_least) if at_least else line


def longer(what, ours, floor, theirs, at_most=None):
    """A line that says how many times as long `ours` takes as `theirs`, which does less."""
    ratio = ours.seconds / theirs.seconds
    line = Line(what, shown(ours), f"{floor}: {shown(theirs)}", f"{figure(ratio)}× as long")
    return line._replace(target=f"at most {at_most:g}×", met=ratio <= at_most) if at_most else line


def within(line, ours, seconds):
    """The line with a limit on the time itself."""
    return line._replace(target=f"under {seconds:g} s", met=ours.seconds < seconds)


def per(cost, count):
    return cost._replace(seconds=cost.seconds / count)
