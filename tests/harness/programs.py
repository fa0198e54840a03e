"""Programs that some tests need."""

import os
import shutil

import pytest


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names):
    """The path of the first that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(f"install {names[0]} on PATH")
