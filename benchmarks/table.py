"""The rows of the benchmark, and the one table that they make."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks.timing import Timing


@dataclass(frozen=True)
class Row:
    """One piece of work: our time, beside a peer's or within a budget."""

    work: str
    ours: Timing
    peer: Timing | None = None
    accuracy: str = ""
    target: float | None = None
    """How many times faster than the peer we mean to be."""
    most_seconds: float | None = None
    most_megabytes: float | None = None
    baseline: Timing | None = None
    """For growth: our own time on the smaller or complete case, in place of a peer."""
    most_growth: float | None = None

    def cells(self):
        """The row as the table shows it."""
        ours, other = self.ours, self.baseline if self.peer is None else self.peer
        speed_up = self.peer.seconds / ours.seconds if self.peer else np.nan
        growth = ours.seconds / self.baseline.seconds if self.baseline else np.nan
        goals = [
            (self.target, "{:g}x faster", speed_up, np.greater_equal),
            (self.most_growth, "at most {:.3g}x as long", growth, np.less_equal),
            (self.most_seconds, "under {:g} s", ours.seconds, np.less),
            (self.most_megabytes, "under {:g} MB", ours.megabytes, np.less),
        ]
        goals = [goal for goal in goals if goal[0] is not None]
        checks = [meets(value, goal) for goal, _, value, meets in goals if not np.isnan(value)]
        ratio = f"{_number(speed_up)}x faster" if self.peer else ""
        return {
            "work": self.work,
            "threads": ours.threads,
            "seconds": _number(ours.seconds),
            "MB": _megabytes(ours),
            "beside": "" if other is None else _describe(other),
            "its seconds": _number(other.seconds) if other else "",
            "its MB": _megabytes(other) if other else "",
            "runs": f"{ours.runs}, {other.runs}" if other else str(ours.runs),
            "ratio": f"{_number(growth)}x as long" if self.baseline else ratio,
            "target": ", ".join(wording.format(goal) for goal, wording, *_ in goals),
            "met": ("yes" if all(checks) else "no") if checks else "",
            "accuracy": self.accuracy,
        }


def write_table(cells, folder):
    """Write ``benchmarks.tsv`` and ``benchmarks.md``, and return the Markdown."""
    table = pd.DataFrame(cells)
    lines = [table.columns.str[0].str.upper() + table.columns.str[1:], ["---"] * table.shape[1]]
    lines += table.astype(str).to_numpy().tolist()
    markdown = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    folder.mkdir(parents=True, exist_ok=True)
    table.to_csv(folder / "benchmarks.tsv", sep="\t", index=False)
    (folder / "benchmarks.md").write_text(markdown)
    return markdown


def _describe(timing):
    note = timing.note if timing else "absent"
    return f"{timing.name} ({note})" if note else timing.name


def _megabytes(timing):
    return "" if np.isnan(timing.megabytes) else f"{timing.megabytes:.0f}"


def _number(value):
    return np.format_float_positional(value, precision=3, fractional=False, trim="-")
