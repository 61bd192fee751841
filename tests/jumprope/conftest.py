# Loaded ahead of the game, so that the snapshots of its constants' mutants come after these slow imports.
import click  # noqa: F401
import filelock  # noqa: F401
import numpy.random  # noqa: F401
import platformdirs  # noqa: F401
import pygame  # noqa: F401
import scipy.linalg
import scipy.optimize
import scipy.special  # noqa: F401

import oracle.jumprope  # noqa: F401
import tests.machines  # noqa: F401
