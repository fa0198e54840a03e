import os
import shutil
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


@pytest.fixture(scope="module")
def chromium():
    """Playwright keeps an event loop running in this thread, so it must end before other modules' tests."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if executable is None:
        _skip_outside_ci("install chromium, and put it on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _skip_outside_ci("install playwright")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--no-first-run",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=quiet)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """One broker for all tests. Each takes its own topics from `new_topic`."""
    from tests.harness.broker import MISSING, Broker, kafka_libs

    if not (libs := kafka_libs()):
        _skip_outside_ci(MISSING)
    with Broker(tmp_path_factory.mktemp("kafka"), libs) as broker:
        yield broker
