"""The judge decides whether a failure is a catch. It is pure: it runs nothing, and only says what to do next.

`rules.next_action` judges one mutant. `diagnosis.diagnose` finds out why a suite has failed without a mutant.
"""
