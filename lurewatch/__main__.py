"""The entry point. `cli.main` runs a command; this adds what only a process of its own may do."""

import gc
import sys

from lurewatch.process import buffered_output, keep_kernels_apart, loading


def main() -> None:
    keep_kernels_apart()
    try:
        with loading():
            from lurewatch import cli
        with buffered_output():
            cli.main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        # It spares a search for garbage on the way out. Triton would report what is left as leaks.
        if "triton" not in sys.modules:
            gc.freeze()


if __name__ == "__main__":
    main()
