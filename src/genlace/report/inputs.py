"""The sections that every page ends with: what went in, the methods, and the run's record."""

from pathlib import Path

import pandas as pd

from genlace.report.blocks import Block, Bullets, Fold, Heading, Section, Table, Terms, Text
from genlace.report.references import cited_in
from genlace.report.tables import table
from genlace.report.wording import listed
from genlace.results import Result
from genlace.results.record import LISTED
from genlace.wording import option_flag

_KINDS = {
    "snp": "SNPs",
    "score": "Polygenic scores",
    "measure": "Brain measures",
    "summary": "Whole-brain summaries",
    "covariate": "Covariates",
}
_MOST_DROPPED = 1_000
# These say where a run was made, and nothing of its result.
_UNSHOWN = ("out", "scheduler")


def inputs_section(result: Result) -> Section:
    adjusted_for = result.headline.get("adjusted_for")
    return Section(
        "What went in",
        [
            _tally(result),
            Text(
                f"Adjusted for {listed(adjusted_for)}. Adjusting for a consequence of both genes "
                "and brain, such as a diagnosis or a test score, can create links."
            )
            if adjusted_for
            else None,
            Heading("What the run decided") if result.notes else None,
            Bullets(result.notes) if result.notes else None,
            _dropped_columns(result),
        ],
    )


def methods_section(paragraphs: list[str]) -> Section:
    references = cited_in(paragraphs)
    works: list[Block] = [Heading("References"), Bullets(references)] if references else []
    return Section("Methods", [*(Text(text) for text in paragraphs if text), *works])


def record_section(result: Result) -> Section:
    """Files go by their names alone: a page is passed on, and folders may be named for people."""
    files = [
        (
            item["name"] + (f" ({item['count']:,} files)" if "count" in item else ""),
            f"{item['bytes']:,} bytes, SHA-256 {item['sha256']}",
        )
        for item in result.run.get("inputs", ())
    ]
    settings = [
        (option_flag(name), _setting(value))
        for name, value in result.run.get("settings", {}).items()
        if value is not None and value is not False and value != [] and name not in _UNSHOWN
    ]
    parts = {
        "Settings": settings,
        "Input files": files,
        "Software": list(result.run.get("versions", {}).items()),
    }
    return Section(
        "Record", [Fold(title, [Terms(entries)]) for title, entries in parts.items() if entries]
    )


def _setting(value: object) -> str:
    match value:
        case list():
            return ", ".join(map(_setting, value))
        case dict():
            return f"{value.get(LISTED)} files"
        case True:
            return "yes"
        case str() if Path(value).is_absolute():
            return Path(value).name
    return str(value)


def _tally(result: Result) -> Table | None:
    parts = {}
    if (subjects := result.tables.get("subjects")) is not None:
        parts["Subjects"] = subjects
    if (features := result.tables.get("features")) is not None:
        for kind, rows in features.groupby("kind", sort=False):
            parts[_KINDS.get(kind, kind.capitalize())] = rows
    rows = [
        {
            "input": name,
            "given": len(part),
            "used": int(part["kept"].sum()),
            "left_out_because": "; ".join(
                f"{reason} ({number:,})"
                for reason, number in part.loc[~part["kept"], "reason"].value_counts().items()
            ),
        }
        for name, part in parts.items()
    ]
    return table("Subjects and columns", pd.DataFrame(rows))


def _dropped_columns(result: Result) -> Fold | None:
    features = result.tables.get("features")
    if features is None or features["kept"].all():
        return None
    # Measures and covariates come first, since there may be a million SNPs.
    dropped = features[~features["kept"]].sort_values(
        "kind", key=lambda kinds: kinds == "snp", kind="stable"
    )
    listing = table(
        "Columns left out",
        dropped,
        ["feature", "kind", "reason", "n"],
        file="features.tsv",
        most=_MOST_DROPPED,
    )
    return Fold(f"Each column that was left out ({len(dropped):,})", [listing])
