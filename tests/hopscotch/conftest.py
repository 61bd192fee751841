# Loaded ahead of the game, so that the snapshots of its import's mutants come after these slow imports.
import oracle.hopscotch  # noqa: F401
import tests.machines  # noqa: F401
