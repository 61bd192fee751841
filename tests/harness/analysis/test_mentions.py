"""Names are listed by their spelling."""

import ast

from doubleunder.analysis.mentions import mentions, names_in


def test_variables_attributes_and_imports_are_mentioned_but_strings_and_definitions_are_not():
    tree = ast.parse("from a.b import c as d\nfrom . import e\ndef f(g):\n    h.i = 'j'\n")
    assert sorted(mentions(tree)) == [("a", 1), ("b", 1), ("c", 1), ("e", 2), ("h", 4), ("i", 4)]
    assert names_in(tree.body[-1]) == {"h", "i"}
