from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real cohorts that sits beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs ../shared/data")
    return SHARED_DATA


@pytest.fixture
def cli():
    """Run the command line in this process: ``cli("graph", "--out", path).exit_code``."""
    from typer.testing import CliRunner

    from genlace.cli.app import build_app

    def invoke(*arguments):
        return CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)

    return invoke
