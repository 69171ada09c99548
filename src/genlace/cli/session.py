"""Run one command, and turn its outcome into a message and an exit status."""

import signal
import sys
from pathlib import Path
from typing import Any

from genlace import workflows
from genlace.errors import ConvergenceError, InputError


def run_command(name: str, typed: dict[str, Any], settings: Path | None, *, quiet: bool) -> int:
    """Exit status: 0 done, 2 bad input or usage, 1 anything else."""
    from genlace.cli.display import display

    # A cluster's scheduler ends a job with SIGTERM, which then cleans up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = {key: value for key, value in typed.items() if value not in (None, [])}
    try:
        with display(quiet=quiet):
            outcome = workflows.run(name, settings, **options)
    except InputError as error:
        return _fail(str(error), 2)
    except ConvergenceError as error:
        return _fail(str(error), 1)
    except MemoryError:
        return _fail("Out of memory. Choose fewer SNPs or measures, or use a larger machine.", 1)
    except OSError as error:
        return _fail(f"{error.filename or 'A file'}: {error.strerror or error}.", 1)
    except KeyboardInterrupt:
        return _fail("Stopped before the end. No result was written or changed.", 1)
    if not quiet:
        sys.stdout.write(f"{outcome}\n")
    return 0


def _fail(message: str, status: int) -> int:
    sys.stderr.write(f"Error: {message}\n")
    return status
