"""Runs first in a Python that a test starts during the survey, and reports which of the project's code it enters.

It loads no module from disk, and takes itself out of the environment. If it can't see everything, it says nothing.
"""

import atexit
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

BLINDING = {"subprocess.Popen", "os.fork", "os.forkpty", "os.system", "os.posix_spawn", "os.spawn", "os.exec"}
BLINDING |= {"sys.settrace"}
SILENT_STARTS = {"Thread.start", "spawnv_passfds"}  # no audit event tells of these
report, root = os.environ.pop("DOUBLEUNDER_REPORT"), os.environ.pop("DOUBLEUNDER_ROOT")
entered: "dict[int, CodeType]" = {}
is_blind = any(str(getattr(each, "__file__", "")).startswith(root) for each in sys.modules.values())


def enter(frame: "FrameType", *_: object) -> None:
    entered[id(frame.f_code)] = frame.f_code


def hear(event: str, arguments: tuple[object, ...]) -> None:
    global is_blind
    is_blind |= event in BLINDING
    if event == "open" and ".py" in str(arguments[0]) and (reader := sys._getframe().f_back):
        is_blind |= not reader.f_code.co_filename.startswith(("<frozen importlib", "<frozen zipimport"))


def write_report() -> None:
    codes = list(entered.values())
    lines: dict[str, set[int]] = {}
    for code in codes:
        if (path := os.path.realpath(code.co_filename)).startswith(root):
            lines.setdefault(path, set()).update(line for _, _, line in code.co_lines() if line)
    if not is_blind and SILENT_STARTS.isdisjoint(code.co_qualname for code in codes):
        with open(report, "wb") as file:
            marshal.dump(lines, file)


def step_aside() -> None:
    """Leaves the path as the test gave it, and runs the module that this one hid."""
    folder, _, os.environ["PYTHONPATH"] = os.environ["PYTHONPATH"].partition(os.pathsep)
    if not os.environ["PYTHONPATH"]:
        del os.environ["PYTHONPATH"]
    sys.path.remove(folder)
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


sys.settrace(enter)
sys.addaudithook(hear)
atexit.register(write_report)
step_aside()
