"""Works out which mutants a change bears on, for --since."""
