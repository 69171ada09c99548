"""Numbers and lists as they are written in a sentence."""

from collections.abc import Iterable

from genlace.report.blocks import Fact
from genlace.results import Result
from genlace.wording import noun

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def percent(share: float) -> str:
    """
    >>> percent(0.05), percent(0.001)
    ('5%', '0.1%')
    """
    return f"{100 * share:.3g}%"


def probability(value: float) -> str:
    """
    >>> probability(0.0312), probability(4.2e-9)
    ('0.031', '4.2 \N{MULTIPLICATION SIGN} 10⁻⁹')
    """
    if value >= 1e-3:
        return f"{value:.2g}"
    digits, exponent = f"{value:.1e}".split("e")
    return f"{digits} \N{MULTIPLICATION SIGN} 10{str(int(exponent)).translate(_SUPERSCRIPTS)}"


def fact(number: int, singular: str, plural: str | None = None, after: str = "") -> Fact:
    return Fact(f"{number:,}", noun(number, singular, plural) + after)


def software(result: Result) -> str:
    """genlace, with the version that made the result."""
    return f"genlace {result.run.get('versions', {}).get('genlace', '')}".strip()


def listed(names: Iterable[str]) -> str:
    """
    >>> listed(["age", "sex", "site"])
    'age, sex and site'
    """
    *others, last = [*names] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def sentences(*parts: object) -> str:
    """Join the parts that apply, so that one may be written as ``condition and "text"``."""
    return " ".join(part for part in parts if isinstance(part, str) and part)
