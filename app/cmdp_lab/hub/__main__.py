"""``cmdp-lab`` as Jupyter starts it. It ends with Jupyter, whose Shut Down sends it no signal."""

import signal
import sys
import threading
import time

import psutil

from cmdp_lab import cli


def _end_with(parent: psutil.Process | None) -> None:
    while psutil.Process().parent() == parent:
        time.sleep(0.5)
    signal.raise_signal(signal.SIGTERM)


threading.Thread(target=_end_with, args=[psutil.Process().parent()], daemon=True).start()
sys.exit(cli.main())
