"""The worker side: the only code that imports pytest or the subject.

It is loaded under another name and imports nothing from the rest of doubleunder, so that doubleunder can be a subject.
"""
