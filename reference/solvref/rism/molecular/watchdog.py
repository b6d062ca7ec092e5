"""Runs a program, and kills it and all its descendants when standard input closes.

This script runs between the caller and the program. The caller closes the pipe on a timeout, and
the operating system closes it when the caller exits, even on a signal that cannot be caught.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

import psutil


def _kill_descendants_on_eof() -> None:
    os.read(0, 1)
    # The direct child is killed last, because this script exits when that child does.
    for process in reversed(psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    child_process = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # SIGINT stops the caller, which closes the pipe
    threading.Thread(target=_kill_descendants_on_eof, daemon=True).start()
    sys.exit(child_process.wait())
