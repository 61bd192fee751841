"""A script that runs pytest on a draft, and writes what each check gave to the JSON file that it is given."""

import builtins
import json
import sys
from collections import defaultdict
from pathlib import Path

import pytest

seen = defaultdict(list)


def record(check, evaluate):
    try:
        seen[check].append({"value": repr(evaluate())})
    except Exception as error:
        seen[check].append({"error": type(error).__name__ if type(error).__module__ == "builtins" else None})


if __name__ == "__main__":
    builtins.record = record
    status = pytest.main(["-q"])
    Path(sys.argv[1]).write_text(json.dumps(seen), "utf-8")
    sys.exit(status)
