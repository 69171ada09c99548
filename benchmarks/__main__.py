"""Time genlace beside its peers, and write one table."""

import argparse
import importlib
import os
import pkgutil
import sys
import traceback
from pathlib import Path

from benchmarks import rows
from benchmarks.stopwatch import CPU_TIME


def main():
    names = [module.name for module in pkgutil.iter_modules(rows.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", choices=names, help="the default is all of them")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "output")
    parser.add_argument(
        "--cpu-time", action="store_true", help="on a busy machine, count CPU and not wall time"
    )
    options = parser.parse_args()
    if options.cpu_time:
        os.environ[CPU_TIME] = "1"
    # These hold BLAS to older instructions, and must go before NumPy loads.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    from benchmarks.table import write_table

    cells, failed = [], []
    for name in options.rows or names:
        try:
            for row in importlib.import_module(f"benchmarks.rows.{name}").rows():
                cells.append(row.cells())
                print(*cells[-1].values(), sep=" | ", file=sys.stderr)
        except Exception:  # One broken peer should not cost the rest of a long run.
            traceback.print_exc()
            failed.append(name)
    if cells:
        print(write_table(cells, options.out))
    sys.exit(f"These rows failed: {', '.join(failed)}" if failed else 0)


main()
