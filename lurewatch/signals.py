"""What Ctrl-C and a service manager's stop do."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def stop_requests(stopping: threading.Event) -> Iterator[list[int]]:
    """The first signal only asks for a stop, so that the work can end where it is safe to.

    A second one interrupts wherever it falls, so nothing may be saved after it.
    """
    requests: list[int] = []

    def request(number: int, _: object) -> None:
        requests.append(number)
        if len(requests) > 1:
            raise KeyboardInterrupt
        # A handler may run inside the main thread's own `set`, whose lock it would wait on for ever.
        threading.Thread(target=stopping.set).start()

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, request))
        yield requests


@contextmanager
def stopped_by_signals() -> Iterator[None]:
    """A service manager's stop or a closed terminal is taken as Ctrl-C is, so temporary files are removed."""
    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield
