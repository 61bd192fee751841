"""`--since`: works out which mutants a change bears on, and which of their survivors are the change's fault."""
