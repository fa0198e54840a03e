import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def _skip_outside_ci(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and labelled sets, which cannot ship with the project."""
    folder = os.environ.get("LUREWATCH_DATA")
    if not folder:
        _skip_outside_ci("set LUREWATCH_DATA to the folder of real recordings and labelled sets")
    return Path(folder)
