"""How an option is declared, and the options that several commands share."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self

from genlace.workflows.settings.coercion import coerce_options


def option(
    help: str,
    default: Any = MISSING,
    *,
    metavar: str | None = None,
    panel: str = "Method",
    positional: bool = False,
    low: float | None = None,
    high: float | None = None,
) -> Any:
    """Declare one option for the command line, settings files, Python and the manual.

    Its type is the field's annotation: str, int, float, bool, Path or a Literal, optionally with
    ``| None``, or ``tuple[Path, ...]`` or ``tuple[str, ...]`` for one that can be repeated.
    """
    metadata = {"help": help, "metavar": metavar, "panel": panel, "positional": positional}
    return field(default=default, metadata={**metadata, "low": low, "high": high})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of one command. A subclass's docstring is the command's help."""

    threads: int | None = option(
        "Threads to use. The default is all cores.", None, metavar="N", panel="Run", low=1
    )

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> Self:
        """Check and convert options as typed, or as read from a settings file."""
        return cls(**coerce_options(cls, options))

    def to_json(self) -> dict[str, Any]:
        """Every option, in a form that `from_options` takes back."""

        def plain(value: Any) -> Any:
            if isinstance(value, tuple):
                return [plain(item) for item in value]
            return str(value) if isinstance(value, Path) else value

        return {item.name: plain(getattr(self, item.name)) for item in fields(self)}


@dataclass(frozen=True, kw_only=True)
class Output(Settings):
    out: Path = option("Folder to write.", metavar="DIR", panel="Run")
    overwrite: bool = option(
        "Replace what an earlier run wrote in that folder.", False, panel="Run"
    )
    seed: int = option("Seed for every random choice.", 0, metavar="N", panel="Run", low=0)


@dataclass(frozen=True, kw_only=True)
class Cluster(Settings):
    scheduler: str | None = option(
        "Address of a dask.distributed scheduler to compute on.",
        None,
        metavar="ADDRESS",
        panel="Run",
    )


@dataclass(frozen=True, kw_only=True)
class Preset(Settings):
    preset: Literal["paper"] | None = option(
        "Run the published method exactly, for comparison. It controls no error rate.", None
    )


@dataclass(frozen=True, kw_only=True)
class ErrorRate(Settings):
    fdr: float = option("False discovery rate.", 0.05, metavar="Q", low=1e-12, high=0.5)


@dataclass(frozen=True, kw_only=True)
class Covariates(Settings):
    covariates: Path | None = option(
        "Subjects x covariates table. Text columns are categories.",
        None,
        metavar="FILE",
        panel="Covariates",
    )
    adjust: str | None = option(
        "Adjust for these covariates only, separated by commas, or 'none'. The default is all.",
        None,
        metavar="COLUMNS",
        panel="Covariates",
    )
    site: str | None = option(
        "Covariate that names the scanner site.", None, metavar="COLUMN", panel="Covariates"
    )
    family: str | None = option(
        "Covariate that names the family.", None, metavar="COLUMN", panel="Covariates"
    )
    visit: str | None = option(
        "Keep this visit, in tables that have several rows for a subject.",
        None,
        metavar="[COLUMN=]VALUE",
        panel="Input",
    )


@dataclass(frozen=True, kw_only=True)
class Groups(Settings):
    group: str | None = option(
        "Covariate whose groups to compare, such as diagnosis.",
        None,
        metavar="COLUMN",
        panel="Covariates",
    )
    bands: str | None = option(
        "Cut a numeric --group into bands of completed years, such as 8-11,13-16.",
        None,
        metavar="LIST",
        panel="Covariates",
    )


@dataclass(frozen=True, kw_only=True)
class Regions(Settings):
    atlas: str | None = option(
        "Where the regions are: power, a table of coordinates or a label image.",
        None,
        metavar="NAME_OR_FILE",
        panel="Annotation",
    )
    labels: Path | None = option(
        "Table of the regions' networks and anatomical names.",
        None,
        metavar="FILE",
        panel="Annotation",
    )


@dataclass(frozen=True, kw_only=True)
class Genes(Settings):
    genes: Path | None = option(
        "Gene coordinates (BED, GTF or GFF), to map SNPs to genes.",
        None,
        metavar="FILE",
        panel="Annotation",
    )
    flank: int = option(
        "Bases to add on each side of a gene.", 0, metavar="BASES", panel="Annotation", low=0
    )


@dataclass(frozen=True, kw_only=True)
class Scores(Settings):
    score: tuple[Path, ...] = option(
        "Add a polygenic score from GWAS Catalog or PGS Catalog weights. Repeatable.",
        (),
        metavar="FILE",
        panel="Input",
    )
    average_networks: bool = option(
        "Average the measures within each network first.", False, panel="Input"
    )
