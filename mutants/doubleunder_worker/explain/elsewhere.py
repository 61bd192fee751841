"""Makes this process seem to run on another day and machine, so that a result which depends on them shows it."""

import datetime
import os
import sys
import time
from typing import Any

SECONDS_LATER = int(datetime.timedelta(days=500, hours=7, minutes=13, seconds=17).total_seconds())
VARIABLES = {
    "TZ": "AAA-9:17BBB-9:54,J10,J355",  # no real zone has these offsets, and its summer lasts nearly all year
    "HOME": "/nonexistent",
    "COLUMNS": "200",
    "LINES": "70",
}
KEPT_VARIABLES = ("DJANGO_SETTINGS_MODULE",)  # without which the project can't be imported


def pretend_to_be_elsewhere() -> None:
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    os.environ.clear()
    os.environ.update(kept | VARIABLES)
    time.tzset()
    sys.argv[0] = "elsewhere"
    _put_the_clock_forward()


def _put_the_clock_forward() -> None:
    seconds, nanoseconds = time.time, time.time_ns
    localtime, gmtime, strftime = time.localtime, time.gmtime, time.strftime
    vars(time).update(
        time=lambda: seconds() + SECONDS_LATER,
        time_ns=lambda: nanoseconds() + SECONDS_LATER * 10**9,
        localtime=lambda when=None: localtime(time.time() if when is None else when),
        gmtime=lambda when=None: gmtime(time.time() if when is None else when),
        strftime=lambda pattern, when=None: strftime(pattern, when or time.localtime()),
    )
    vars(datetime)["datetime"] = _datetime_that_follows_time(datetime.datetime)


def _datetime_that_follows_time(real: Any) -> type:
    """Return a stand-in for `datetime.datetime` whose `now` asks `time.time`, where the real one reads the clock in C.

    The stand-in builds instances of the real class and accepts them as its own, so that no result looks different.
    """

    class AcceptsRealInstances(type):
        def __instancecheck__(cls, value: object) -> bool:
            return isinstance(value, real) if cls is stand_in else super().__instancecheck__(value)

    def build(cls: type, *arguments: Any, **keywords: Any) -> Any:
        return real.__new__(real if cls is stand_in else cls, *arguments, **keywords)

    members = {
        "__module__": "datetime",
        "__new__": build,
        "now": classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz)),
        "utcnow": classmethod(lambda cls: cls.now(datetime.timezone.utc).replace(tzinfo=None)),
    }
    stand_in = AcceptsRealInstances("datetime", (real,), members)
    return stand_in
