"""Works out, for `--since`, which mutants a change bears on, and which of their survivors are its fault."""
