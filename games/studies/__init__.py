"""What `python -m games rope` computes, prints and plots. It holds no rules, and may use the oracles."""
