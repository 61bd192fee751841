"""The playable layers: thin pygame shells over the rules. docs/playing.md has the keys."""
