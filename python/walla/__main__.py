"""The `walla` command."""

import signal
import sys

from walla._native import command


def main() -> None:
    # Python's own handler would wait for the command to end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(command(["walla", *sys.argv[1:]], [sys.executable, "-m", "walla"]))


if __name__ == "__main__":
    main()
