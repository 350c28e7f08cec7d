"""The `tsdl` program."""

import signal
import sys

from ._native import run_program


def main() -> int:
    """Runs the program with the arguments of this process, and gives its exit status."""
    # Python's own handler would hold Ctrl-C back until the program has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_program(["tsdl", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
