"""The command as a process of its own, for what needs a kill or a second process."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager


@contextmanager
def started(*arguments):
    command = [sys.executable, "-m", "lurewatch", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=os.environ | {"PYTHONUNBUFFERED": ""}, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def console_url(process):
    """Waits until the command has done its work, and only serves."""
    said = b""
    for line in process.stderr:
        said += line
        if found := re.search(rb"The console is at (http://127\.0\.0\.1:\d+)", line):
            return found[1].decode()
    raise AssertionError(said.decode())


def wait_until(condition, patience=300):
    """Returns what the condition gave. It is patient, since a first run compiles its inner loops."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
