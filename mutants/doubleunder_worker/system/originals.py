"""Holds copies of standard modules as they were before any test ran.

A fixture may mock `os.getpid` or `time.sleep` for a whole session. Code of ours that runs among the tests imports
these modules from here, and so still gets the real functions.
"""

import os
import signal
import time
from types import SimpleNamespace
from typing import TYPE_CHECKING

__all__ = ["os", "signal", "time"]

if not TYPE_CHECKING:
    os, signal, time = (SimpleNamespace(**vars(module)) for module in (os, signal, time))
    os.path = SimpleNamespace(**vars(os.path))
