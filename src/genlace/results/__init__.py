"""The result folder: schema, atomic writing, provenance and loading."""

from genlace.results.result import Result
from genlace.results.storage import load_result

__all__ = ["Result", "load_result"]
