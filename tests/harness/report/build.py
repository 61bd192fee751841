"""Results to draw reports from."""

from doubleunder.model.results import (
    Cell,
    Coverage,
    Exemption,
    MutantResult,
    Problem,
    Results,
    Scope,
    SubjectResult,
    SuiteResult,
    UnreachedFunction,
)

FILE = "shop/price.py"
SOURCE = '''"""Prices."""

FREE_FROM = 50


def postage(total):
    if total >= FREE_FROM:
        return 0
    return 4
'''
DIFF = """--- a/shop/price.py
+++ b/shop/price.py
@@ -6,3 +6,3 @@
 def postage(total):
-    if total >= FREE_FROM:
+    if total > FREE_FROM:
         return 0
"""


def cell(result):
    failed = result in ("caught", "timeout", "error")
    return Cell(result, "tests/test_price.py::test_edge", "assert 4 == 0") if failed else Cell(result)


def mutant(id, verdict="caught", unit="caught", edges="missed", **changes):
    fields = {
        "name": ">= → >",
        "origin": "generated",
        "subject": "shop",
        "file": FILE,
        "line": 7,
        "column": 14,
        "end_line": 7,
        "end_column": 16,
        "replacement": ">",
        "control": False,
        "diff": DIFF,
        "suites": {} if verdict == "invalid" else {"unit": cell(unit), "edges": cell(edges)},
    }
    return MutantResult(id=id, verdict=verdict, **fields | changes)


def survivor(id, **changes):
    return mutant(id, "survived", **{"unit": "missed"} | changes)


def never_run(*ids):
    """Survivors on successive lines of `postage`, which no test runs."""
    unreached = {
        "unit": "unreached",
        "edges": "unreached",
        "unreached_function": UnreachedFunction("postage", 6),
    }
    return [
        survivor(id, function="postage", line=line, end_line=line, **unreached)
        for line, id in enumerate(ids, 7)
    ]


def suite(name, **changes):
    fields = {
        "arguments": (f"tests/{name}",),
        "passed": 12,
        "skipped": 1,
        "coverage": Coverage(200, 199, 4, 2),
    }
    return SuiteResult(name, **fields | changes)


def subject(name="shop", **changes):
    fields = {"suites": (suite("unit"), suite("edges")), "files": (FILE,), "excluded": (), "hidden_lines": {}}
    return SubjectResult(name, **fields | changes)


def results(*mutants, **changes):
    """Unless told otherwise, the survivors are the problems, and the gate follows from them."""
    survivors = tuple(Problem("survivor", m.id) for m in mutants if m.verdict == "survived" and not m.control)
    problems = changes.get("problems", survivors)
    scope = changes.get("scope", Scope())
    fields = {
        "passed": not problems and not scope.shard,
        "problems": problems,
        "scope": scope,
        "digest": "d1ge57",
        "in_scope": len(mutants),
        "subjects": (subject(),),
        "outside": (),
        "sources": {FILE: SOURCE},
    }
    return Results(mutants=mutants, **fields | changes)


def green(*more, **changes):
    """Five counted mutants. unit catches three, one by timeout, and two alone; edges two, and one alone."""
    return results(
        mutant("rule", origin="catalog", name="no free edge", why="Fifty exactly ships free."),
        mutant("both", edges="caught"),
        mutant("edge", unit="unreached", edges="caught"),
        mutant("loop", "timeout", unit="timeout"),
        mutant("same", "equivalent", unit="missed", exemption=Exemption("Totals are never 50.", False)),
        survivor("ctrl", origin="catalog", name="swapped sides", control=True),
        mutant("junk", "invalid"),
        *more,
        **changes,
    )


def large(count, lines=None):
    """`count` mutants with every verdict, over about as many lines of source in files of 200 lines."""
    body = "".join(
        f'def rule_{n}(total, rate=0.{n}):\n    """Rule {n}."""\n'
        f"    return total * rate + {n} if total >= 50 else 0  # edge\n\n"
        for n in range(50)
    )
    files = [f"shop/part_{n}.py" for n in range(max(1, (lines or count) // 200))]
    mutants = []
    for n in range(count):
        line = n // len(files) % 50 * 4 + 3
        place = {"file": files[n % len(files)], "line": line, "end_line": line, "name": f"{n} → {n + 1}"}
        if n % 100 == 7:
            mutants.append(survivor(f"m{n:05}", **place))
        elif n % 100 == 8:
            reason = Exemption("The value is never read.", False)
            mutants.append(mutant(f"m{n:05}", "equivalent", unit="missed", exemption=reason, **place))
        elif n % 100 == 9:
            mutants.append(mutant(f"m{n:05}", "timeout", unit="timeout", **place))
        elif n % 100 == 10:
            mutants.append(mutant(f"m{n:05}", origin="catalog", why=f"Rule {n} holds.", **place))
        else:
            mutants.append(mutant(f"m{n:05}", edges=("caught", "missed", "unreached")[n % 3], **place))
    sources = {file: f"{body}# {file}\n" for file in files}
    return results(*mutants, sources=sources, subjects=(subject(files=tuple(files)),))


def every_problem():
    """One problem of each kind that a finished run can have together."""
    reason = "Totals are never 50."
    return results(
        survivor("lives"),
        mutant("c-hit", origin="catalog", control=True),
        survivor("c-far", unit="unreached", edges="unreached", origin="catalog", control=True),
        mutant("e-hit", exemption=Exemption(reason, False)),
        survivor("e-old", exemption=Exemption(reason, True)),
        mutant("stuck", "error", unit="error"),
        problems=(
            Problem("survivor", "lives"),
            Problem("control-caught", "c-hit"),
            Problem("control-unreached", "c-far"),
            Problem("equivalent-caught", "e-hit"),
            Problem("equivalent-lapsed", "e-old"),
            Problem("equivalent-unmatched", "e-gone", FILE),
            Problem("error", "stuck"),
        ),
    )


AWKWARD = [
    "a | b || c \\| d",
    "`one` ``two`` ```three```",
    "x\n```\n# heading\n",
    "</script><script>window.ran = 1</script><!--<script>",
    '"><img src=x onerror="window.ran = 1">',
    "*em* __strong__ ~~gone~~ [link](y) ![i](y) &amp; $x$ www.example.org https://example.org",
    "- item",
    "1. item",
    "x\n::error::forged\n  ::stop-commands::y ##[error]z %0A,line=9",
    "\x1b[2J\x1b]0;title\x07\x9b31m",
    "nul\x00 \x0c ]]> \uffff \udc80",
    "cr\r\nlf\rend",
    "sep\u2028\u2029\x85 \u202e {id} {{ 1 + 1 }} 😀",
    "__proto__",
]


def awkward(text):
    """Results with `text` in every place where a user's text can go."""
    places = {"name": text, "subject": text, "file": text, "why": text, "replacement": text, "operator": text}
    places["diff"] = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n " + text.replace("\n", "\n ") + "\n-a\n+b\n"
    missed, caught = {text: Cell("missed")}, {text: Cell("caught", text, text)}
    mutants = (
        mutant(text, "survived", origin="catalog", suites=missed, **places),
        mutant("same", "equivalent", suites=missed, exemption=Exemption(text, False), **places),
        mutant("dead", origin="catalog", suites=caught, **places),
        mutant("stuck", "error", suites={text: Cell("error", text, text)}, **places),
    )
    suites = (suite(text, arguments=(text,), flaky=(text,), fails_any_edit=(text,)),)
    files = {"files": (text,), "excluded": (text,), "hidden_lines": {text: 1}}
    return results(
        *mutants,
        problems=(
            Problem("survivor", text),
            Problem("error", "stuck"),
            Problem("equivalent-unmatched", f"{text}2", text),
        ),
        subjects=(subject(text, suites=suites, independent_tests=True, **files),),
        scope=Scope(targets=(text,), since=text),
        outside=(text,),
        equivalents_note=text,
        sources={text: text},
    )
