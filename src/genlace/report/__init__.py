"""The page that a researcher reads, shows and publishes from."""

from genlace.report.page import write_report

__all__ = ["write_report"]
