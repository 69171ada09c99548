"""Run the commands of a check, and say how it went."""

import subprocess
import tempfile
import time

LAST_LINES = 40


def passes(name, commands, environment):
    """Run commands in turn in one empty folder, until one fails. Print a line, and any failure."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        for command in commands:
            done = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            if done.returncode:
                break
    verdict = "FAILED" if done.returncode else "ok"
    lines = [f"{verdict:6} {name} ({time.monotonic() - started:.0f} s)"]
    if done.returncode:
        lines += [f"    {line[:300]}" for line in done.stdout.splitlines()[-LAST_LINES:]]
    print("\n".join(lines), flush=True)
    return not done.returncode
