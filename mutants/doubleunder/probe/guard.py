"""Run as a script: `guard.py COMMAND...` runs the command, and then ends every process that it left.

The controller holds the other end of standard input. When that closes, for whatever reason, the command ends too.
"""

import contextlib
import ctypes
import importlib
import os
import subprocess
import sys
import threading

PR_SET_CHILD_SUBREAPER = 36


def end_descendants() -> None:
    import psutil

    while family := psutil.Process().children(recursive=True):
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(family, timeout=0.1)


def main() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # so that daemons stay our descendants
    # In a session of its own, so that a test that signals its process group spares us.
    command = subprocess.Popen(
        sys.argv[1:], stdin=subprocess.DEVNULL, close_fds=False, start_new_session=True
    )

    def end_with_controller() -> None:
        os.read(0, 1)
        command.kill()

    threading.Thread(target=end_with_controller, daemon=True).start()
    importlib.import_module("psutil")  # now, so that neither the start nor the end waits for it
    status = command.wait()
    end_descendants()
    os._exit(128 - status if status < 0 else status)


if __name__ == "__main__":
    main()
