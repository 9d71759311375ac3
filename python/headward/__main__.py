"""The commands that the wheel installs."""

import signal
import sys

from headward import _native


def main() -> int:
    """Run ``headward``."""
    _restore_default_sigint_handler()
    return _native.main(["headward", *sys.argv[1:]])


def ace_main() -> int:
    """Run ``headward-ace``."""
    _restore_default_sigint_handler()
    return _native.ace_main(["headward-ace", *sys.argv[1:]])


def _restore_default_sigint_handler() -> None:
    # Python's own handler would only take effect once the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)


if __name__ == "__main__":
    sys.exit(main())
