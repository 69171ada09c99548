"""Install genlace by each route in a clean environment outside the checkout, and run its demo.

The wheel is built from the working tree, and the git URL gives the last commit. One route for each
Python also installs the extras, one at a time, and uses each. Needs uv, git and a package index.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from itertools import product
from pathlib import Path

from checks.running import passes

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
UV = os.environ.get("UV", "uv")
PYTHONS = ("3.14", "3.15")
WITHOUT_WHEELS = {"3.15": {"pgen", "vcf"}}
CHOICES = {"python": PYTHONS, "installer": ("pip", "uv"), "source": ("wheel", "git")}


def build_wheel(folder):
    """By way of the source archive, so that a file which that lacks is missed here too."""
    subprocess.run([UV, "build", "--quiet", "--out-dir", folder, ROOT], check=True)
    (wheel,) = Path(folder).glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    if "genlace/py.typed" not in names or any(name.endswith((".nbi", ".pyc")) for name in names):
        sys.exit(f"{wheel.name} lacks py.typed, or holds compiled files.")
    if f"\nversion: {PROJECT['version']}\n" not in (ROOT / "CITATION.cff").read_text("utf-8"):
        sys.exit(f"CITATION.cff is not of version {PROJECT['version']}.")
    return wheel


def route(python, installer, source, wheel):
    """The commands that make an environment, install genlace in it and use it."""
    if installer == "pip":
        create = [f"python{python}", "-m", "venv", "env"]
        install = ["env/bin/pip", "install", "--no-compile"]
    else:
        create = [UV, "venv", "--no-project", "--python", python, "env"]
        install = [UV, "pip", "install", "--python", "env"]
    if source == "wheel":
        # No compiler may be needed.
        install.append("--only-binary=:all:")
    address = wheel.as_uri() if source == "wheel" else f"git+{ROOT.as_uri()}"
    yield create
    yield [*install, f"genlace @ {address}"]
    yield ["sh", "-c", f'test "$(env/bin/genlace --version)" = "genlace {PROJECT["version"]}"']
    yield ["env/bin/genlace", "demo"]
    yield ["test", "-s", "genlace-demo/graph/report.html"]
    if (installer, source) == ("uv", "wheel"):
        for extra in sorted(
            PROJECT["optional-dependencies"].keys() - WITHOUT_WHEELS.get(python, ())
        ):
            yield [*install, f"genlace[{extra}] @ {address}"]
            yield ["env/bin/python", "-I", ROOT / "checks" / "extras.py", extra]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, choices in CHOICES.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    options = parser.parse_args()
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}
    with tempfile.TemporaryDirectory() as folder:
        wheel = build_wheel(folder)
        outcomes = [
            passes(", ".join(choice), route(*choice, wheel), environment)
            for choice in product(options.python, options.installer, options.source)
        ]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
