"""From a covariates table to a design matrix, sites, families and groups."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genlace.errors import InputError
from genlace.numerics.types import Floats, Ints
from genlace.prepare.bands import cut_into_bands

_SUBJECTS_PER_CURVE = 100
_MOST_GROUPS = 12
_ANCESTRY_NAME = re.compile(r"(^|[^a-z])(pc|mds|ev)_?\d+$", re.IGNORECASE)
_CODE = r"[\W_]*(id|code|no|nr|num|number|name)?"
_SITE_NAME = re.compile(rf"(site|scanner){_CODE}", re.IGNORECASE)
_CATEGORY_NAME = re.compile(
    rf"(.*[\W_])?(site|scanner|cent(er|re)|batch|cohort|study|array|plate|ethnicity|race){_CODE}",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Description:
    """What the covariates say of each subject."""

    design: pd.DataFrame
    """Covariates and site, without the group: centred, complete and independent."""
    group_design: pd.DataFrame
    """The columns that adjust for the group too."""
    site: Ints
    family: Ints | None
    group: pd.Series | None
    features: pd.DataFrame
    """One row for each covariate: feature, kind, kept, reason, n."""
    adjusted_for: tuple[str, ...]
    notes: tuple[str, ...]


def describe_subjects(
    covariates: pd.DataFrame | None,
    subjects: pd.Index,
    *,
    adjust: str | Sequence[str] | None = None,
    site: str | None = None,
    family: str | None = None,
    group: str | None = None,
    bands: str | None = None,
) -> Description:
    """Encode ``covariates``, whose rows are already those of ``subjects``, in their order."""
    source = "covariates" if covariates is None else covariates.attrs.get("source", "covariates")
    table = pd.DataFrame(index=subjects) if covariates is None else covariates.set_axis(subjects)
    table = table.rename(columns=str)
    site, family, group = (
        name and _find_column(table, name, option, source)
        for name, option in ((site, "--site"), (family, "--family"), (group, "--group"))
    )
    asked = _asked_columns(table, adjust, source)
    terms, reasons, notes = [], {}, []
    wanted = [name for name in table if asked is None or name in asked]
    coded = [
        name for name in wanted if name not in (site, family, group) and _is_coded(table[name])
    ]
    notes += [f"The numbers in {name} were taken as categories." for name in coded]
    site = site or _named_site(table[[name for name in wanted if name not in (family, group)]])
    curved = _curved_columns(table, [name for name in wanted if name not in (site, *coded)])
    for name in table:
        if name == group:
            continue
        if name != site and (reason := _reason_to_skip(table[name], family, asked)):
            reasons[name] = reason
            continue
        terms.append(_encode(table[name], category=name in (site, *coded), curved=name in curved))
        if gaps := int(table[name].isna().sum()):
            notes.append(f"{name} is missing for {gaps} subjects; they stay, with their own mean.")

    design = independent_columns(terms, subjects)
    used = [term.attrs["covariate"] for term in terms if term.columns.isin(design.columns).any()]
    for name in table.columns.difference([*used, *reasons, group]):
        reasons[name] = "explained by the other covariates"
    notes += [
        f"Not adjusted for {name}: {reason}."
        for name, reason in reasons.items()
        if asked is None and name != family
    ]
    groups = _groups(table, group, bands, source)
    group_terms = []
    if group and groups is not None:
        group_terms = [_encode(table[group], category=not bands, curved=group in curved)]
        group_terms += [_encode(groups.rename(f"{group} band"))] if bands else []
    _check_freedom(design, terms, source)
    features = pd.DataFrame(
        {
            "feature": table.columns,
            "kind": "covariate",
            "kept": ~table.columns.isin(list(reasons)) | (table.columns == family),
            "reason": ["" if name == family else reasons.get(name, "") for name in table],
            "n": table.count().to_numpy(),
        }
    )
    return Description(
        design=design,
        group_design=independent_columns(group_terms, subjects),
        site=_codes(table[site]) if site else np.zeros(len(table), dtype=np.intp),
        family=_family_codes(table[family], source) if family else None,
        group=groups,
        features=features,
        adjusted_for=tuple(used),
        notes=tuple(notes),
    )


def independent_columns(terms: Sequence[pd.DataFrame], subjects: pd.Index) -> pd.DataFrame:
    """Join and standardise ``terms``, less each column that the ones before it explain."""
    joined = pd.concat([pd.DataFrame(index=subjects), *terms], axis=1)
    values = joined.to_numpy(dtype=float, copy=True)
    values -= values.mean(axis=0)
    basis = np.empty((len(values), min(values.shape)), order="F")
    kept: list[int] = []
    for index, column in enumerate(values.T):
        known = basis[:, : len(kept)]
        rest = column - known @ (known.T @ column)
        if np.ptp(column) > 0 and np.linalg.norm(rest) > 1e-6 * np.linalg.norm(column):
            basis[:, len(kept)] = rest / np.linalg.norm(rest)
            kept.append(index)
    scaled = values[:, kept] / values[:, kept].std(axis=0)
    return pd.DataFrame(scaled, index=subjects, columns=joined.columns[kept])


def _find_column(table: pd.DataFrame, name: str, option: str, source: str) -> str:
    if name in table:
        return name
    if table.columns.empty:
        raise InputError(f"{option} names the column {name!r}, but no --covariates were given.")
    alike = [column for column in table if column.casefold() == name.strip().casefold()]
    if len(alike) == 1:
        return str(alike[0])
    near = difflib.get_close_matches(name, table.columns, n=10, cutoff=0)
    raise InputError(
        f"{source}: {option} names the column {name!r}, which is not there. "
        f"Choose from {', '.join(near)}."
    )


def _asked_columns(
    table: pd.DataFrame, adjust: str | Sequence[str] | None, source: str
) -> list[str] | None:
    if adjust is None:
        return None
    if isinstance(adjust, str):
        if not adjust.strip(", "):
            raise InputError("--adjust is empty. Name some covariates, or write none.")
        adjust = [] if adjust.strip().casefold() == "none" else adjust.split(",")
    return [_find_column(table, name.strip(), "--adjust", source) for name in adjust if name]


def _is_number(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def _named_site(table: pd.DataFrame) -> str | None:
    """A column that is the site by its name, with no --site."""
    names = filter(_SITE_NAME.fullmatch, table.columns)
    return next((name for name in names if 1 < table[name].nunique() <= len(table) / 4), None)


def _is_coded(column: pd.Series) -> bool:
    """Whether a column holds whole numbers that, by its name, stand for sites or their like."""
    if not (_is_number(column) and _CATEGORY_NAME.fullmatch(str(column.name))):
        return False
    codes = column.dropna().unique().astype(float)
    return 2 < codes.size <= len(column) / 4 and not (codes % 1).any()


def _reason_to_skip(column: pd.Series, family: str | None, asked: list[str] | None) -> str:
    if column.name == family:
        return "it names the families"
    if asked is not None and column.name not in asked:
        return "not in --adjust"
    if column.nunique(dropna=False) < 2:
        return "constant"
    if asked is None and not _is_number(column) and column.nunique() > len(column) / 2:
        return "text that differs for most subjects, like an ID"
    return ""


def _curved_columns(table: pd.DataFrame, names: list[str]) -> list[str]:
    """The numeric covariates that may act non-linearly, if the cohort can afford that."""
    graded = [
        name
        for name in names
        if _is_number(table[name]) and table[name].nunique() > 5 and not _ANCESTRY_NAME.search(name)
    ]
    return graded if len(table) >= _SUBJECTS_PER_CURVE + 25 * len(graded) else []


def _categories(column: pd.Series) -> pd.Series:
    """A column as categories, where spellings that differ only in case or padding are one."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories()
    if _is_number(column) and not pd.api.types.is_bool_dtype(column):
        return column.astype("category").cat.rename_categories(lambda level: f"{level:.15g}")
    text = column.astype("str").str.strip()
    return text.groupby(text.str.casefold()).transform("min").astype("category")


def _codes(column: pd.Series) -> Ints:
    """Categories as 0, 1, ..., with the missing as one more."""
    return np.unique_inverse(_categories(column).cat.codes.to_numpy()).inverse_indices


def _family_codes(column: pd.Series, source: str) -> Ints:
    """Families as 0, 1, ... Nobody is known to share one with a subject who has none."""
    labels = _categories(column)
    # PLINK writes 0 for "no family", but it is a family's number too if others are as large.
    sizes = labels.value_counts()
    zero_is_none = sizes.get("0", 0) > max(sizes.drop("0", errors="ignore"), default=0)
    alone = (labels.isna() | ((labels == "0") & zero_is_none)).to_numpy()
    codes = np.where(alone, -1 - np.arange(len(column)), labels.cat.codes)
    if np.ptp(codes) == 0:
        raise InputError(
            f"{source}, column {column.name!r}: it puts everyone in one family. Name another "
            "column with --family, or leave that out."
        )
    return pd.factorize(codes)[0]


def _encode(column: pd.Series, *, category: bool = False, curved: bool = False) -> pd.DataFrame:
    name, missing = str(column.name), column.isna().to_numpy()
    if category or not _is_number(column):
        term = pd.get_dummies(_categories(column), prefix=name, prefix_sep="=", drop_first=True)
    else:
        values = column.to_numpy(dtype=float, na_value=np.nan)
        if np.isinf(values).any():
            raise InputError(f"Covariate {name!r} holds an infinite value. Leave it empty instead.")
        basis = _natural_spline(values[~missing]) if curved else values[~missing, None]
        filled = np.zeros((len(values), basis.shape[1]))
        filled[~missing] = basis - basis.mean(axis=0)
        names = [name, *(f"{name} curve {index}" for index in range(1, basis.shape[1]))]
        term = pd.DataFrame(filled, index=column.index, columns=names)
    if missing.any():
        term[f"{name} missing"] = missing
    term.attrs = {"covariate": name}
    return term


def _natural_spline(values: Floats) -> Floats:
    """A line, and the cubic curves between four knots that stay straight beyond them."""
    from scipy.interpolate import CubicSpline

    knots = np.unique(np.quantile(values, [0.05, 0.35, 0.65, 0.95]))
    if knots.size < 3:
        return values[:, None]
    curves = CubicSpline(knots, np.eye(knots.size)[:, 1:-1], bc_type="natural")
    inside = np.clip(values, knots[0], knots[-1])
    return np.column_stack(
        [values, curves(inside) + (values - inside)[:, None] * curves(inside, 1)]
    )


def _groups(
    table: pd.DataFrame, group: str | None, bands: str | None, source: str
) -> pd.Series | None:
    if not group:
        if bands:
            raise InputError("--bands needs --group, to name the covariate that it cuts.")
        return None
    column = table[group]
    groups = cut_into_bands(column, bands, source) if bands else _categories(column)
    if not 2 <= (count := groups.nunique()) <= _MOST_GROUPS:
        fix = "Cut it with --bands." if _is_number(column) and count > 1 else "Choose another."
        raise InputError(
            f"{source}, column {group!r}: --group needs 2 to {_MOST_GROUPS} groups, and the "
            f"matched subjects have {count}. {fix}"
        )
    return groups


def _check_freedom(design: pd.DataFrame, terms: Sequence[pd.DataFrame], source: str) -> None:
    subjects, columns = design.shape
    if columns > subjects / 2:
        widest = max(terms, key=lambda term: term.shape[1])
        raise InputError(
            f"{source}: the covariates make {columns} terms ({widest.shape[1]} from "
            f"{widest.attrs['covariate']!r}), too many for {subjects} subjects. "
            "Choose fewer with --adjust."
        )
