# Loaded ahead of the game, so that the snapshots of its constants' mutants come after these slow imports.
import click  # noqa: F401
import filelock  # noqa: F401
import numpy.random  # noqa: F401  Hypothesis would import it during a test, which looks like a use of chance
import platformdirs  # noqa: F401

import oracle.ropejump_play  # noqa: F401
import tests.machines  # noqa: F401
