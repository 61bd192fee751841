"""A throwaway PostgreSQL server, for the tests and the benchmark."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

INSTALLED = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
BIN = next((Path(program).resolve().parent for program in INSTALLED if program), None)


@contextlib.contextmanager
def server():
    """Yield the folder of a new server's Unix socket. It listens nowhere else, and its user is `tests`."""
    # PostgreSQL refuses to run as root, and nobody else may enter root's tmp_path.
    with tempfile.TemporaryDirectory(prefix="pg-") as folder:
        owner = {}
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            owner = {"user": "nobody", "group": 65534, "extra_groups": []}

        def call(program, *arguments):
            command, variables = [BIN / program, "-D", f"{folder}/data", *arguments], {"PATH": os.defpath}
            done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, **owner)
            assert done.returncode == 0, done.stdout + done.stderr

        call("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--auth=trust", "--username=tests")
        options = f"-c listen_addresses='' -c unix_socket_directories='{folder}' -c fsync=off"
        call("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        try:
            yield folder
        finally:
            call("pg_ctl", "stop", "--wait", "--mode=immediate")
