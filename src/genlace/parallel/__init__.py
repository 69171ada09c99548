"""Blocks of work side by side, with results that do not depend on how many run at once."""

from genlace.parallel.blocks import compute_on, map_blocks, run_blocks, serial_blas, spans
from genlace.parallel.progress import report_progress_to

__all__ = ["compute_on", "map_blocks", "report_progress_to", "run_blocks", "serial_blas", "spans"]
