"""Virtual environments that hold this checkout of doubleunder, on the Python that a project asks for."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]


def create(venv, version=None, packages=()):
    subprocess.run([find_python(version), "-m", "venv", "--clear", venv], check=True)
    pip(venv, "install", "--constraint", CHECKOUT / "requirements.txt", "--editable", CHECKOUT)
    if packages:  # a project may need other versions than this checkout's own tests do
        pip(venv, "install", *packages)


def kept(venv, packages=()):
    """Creates it, unless an earlier benchmark did."""
    stamp = venv / "installed"
    if not stamp.exists() or stamp.read_text() != repr(packages):
        create(venv, packages=packages)
        stamp.write_text(repr(packages))
    return venv


def pip(venv, *arguments):
    done = subprocess.run([venv / "bin/python", "-m", "pip", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{done.stdout[-1500:]}{done.stderr[-1500:]}\npip failed in {venv}")


def find_python(version):
    if version is None:
        return sys.executable
    name, where = f"python{version}", ["-c", "import sys; print(sys.executable)"]
    # pyenv leaves a shim on the PATH that fails until its version is selected.
    for command, variables in (
        ([name, *where], {}),
        (["pyenv", "exec", name, *where], {"PYENV_VERSION": version}),
        (["uv", "python", "find", version], {}),
    ):
        if shutil.which(command[0]):
            found = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
            if found.returncode == 0:
                return found.stdout.strip()
    raise SystemExit(f"Found no {name} on the PATH, or through pyenv or uv.")
