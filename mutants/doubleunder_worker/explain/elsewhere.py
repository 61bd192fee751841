"""Makes this process unlike the usual one, so that whatever depends on the day or the machine shows itself."""

import datetime
import os
import sys
import time
from typing import Any

LATER = datetime.timedelta(days=500, hours=7, minutes=13, seconds=17)
# No real zone has these offsets, and its summer lasts nearly all year.
VARIABLES = {"TZ": "AAA-9:17BBB-9:54,J10,J355", "HOME": "/nonexistent", "COLUMNS": "200", "LINES": "70"}


def move() -> None:
    kept = {name: value for name, value in os.environ.items() if name == "DJANGO_SETTINGS_MODULE"}
    os.environ.clear()
    os.environ.update(kept | VARIABLES)
    time.tzset()
    sys.argv[0] = "elsewhere"
    seconds, nanoseconds = time.time, time.time_ns
    vars(time).update(
        time=lambda: seconds() + LATER.total_seconds(),
        time_ns=lambda: nanoseconds() + int(LATER.total_seconds()) * 10**9,
        localtime=lambda when=None, real=time.localtime: real(time.time() if when is None else when),
        gmtime=lambda when=None, real=time.gmtime: real(time.time() if when is None else when),
        strftime=lambda form, when=None, real=time.strftime: real(form, when or time.localtime()),
    )
    vars(datetime)["datetime"] = _later_datetime(datetime.datetime)


def _later_datetime(real: Any) -> type:
    """`datetime.now` reads the clock in C. Instances of this class are real ones."""

    class StandsIn(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real) if cls is later else super().__instancecheck__(value)

    def build(cls: type, *arguments: Any, **keywords: Any) -> Any:
        return real.__new__(real if cls is later else cls, *arguments, **keywords)

    later = StandsIn(
        "datetime",
        (real,),
        {
            "__module__": "datetime",
            "__new__": build,
            "now": classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz)),
            "utcnow": classmethod(lambda cls: cls.now(datetime.UTC).replace(tzinfo=None)),
        },
    )
    return later
