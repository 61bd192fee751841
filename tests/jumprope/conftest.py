# Loaded ahead of the game, so that the snapshots of its constants' mutants come after these slow imports.
import scipy.linalg
import scipy.optimize
import scipy.special  # noqa: F401
