"""Moves a new worker into its copy of the project, as if `python -m pytest` had been started there."""

import os
import shutil
import sys

from ..protocol import Session
from .children import Children
from .redirect import Redirection, redirect_imports


def enter_copy(session: Session) -> Children:
    """Set the current folder, the environment and the import path, for this process and its children."""
    places = session.places
    children = Children(places.log + ".site")
    shutil.rmtree(children.folder, ignore_errors=True)  # an earlier session's
    os.mkdir(children.folder)

    redirection = Redirection(places, session.packages)
    if redirection.is_needed():
        redirection.apply()
        children.will_call(redirect_imports, places, session.packages)
        children.must_be_reached = True

    inherited = [
        redirection.in_copy(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path
    ]
    os.environ["PYTHONPATH"] = os.pathsep.join([children.folder, *inherited])
    os.environ.update(session.variables, PWD=places.root, TMPDIR=places.tmp)
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None  # it may have read TMPDIR already
    os.chdir(places.root)
    sys.path.insert(0, places.root)
    return children
