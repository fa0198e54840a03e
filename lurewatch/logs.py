"""The packages' warnings, shown in the terminal. It stands apart, since `--help` does without `logging`."""

import logging

from lurewatch.terminal import say


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow")


_HANDLER = _Handler()


def show_logs() -> None:
    for package in ("lurewatch", "streams", "monitoring"):
        logging.getLogger(package).addHandler(_HANDLER)
