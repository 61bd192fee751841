"""Runs a call as `explain` printed it, in plain Python, and checks what was said of it.

It shares no code with `explain`. As a program it takes the imports, the call and the claim, as JSON.
"""

import ast
import contextlib
import io
import json
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path


def false_claims(difference, original_root, mutant_root, python=sys.executable):
    """Return what is untrue in a witness or an unchecked result, as `explain --json` gives them."""
    if re.match(r"[^\n\"']*\(\.\.\.\)", difference["call"]):  # it claims nothing outside its test
        return []
    complaints = []
    for side, root in (("original", original_root), ("mutant", mutant_root)):
        claim = json.dumps([difference["imports"], difference["call"], difference[side]])
        variables = os.environ | {
            "PYTHONPATH": f"{root}{os.pathsep}{Path(root, 'src')}",
            "PYTHONHASHSEED": "7",
        }
        command = [python, "-B", "-c", Path(__file__).read_text(), claim]
        done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True, timeout=60)
        if done.returncode:
            complaints.append(f"{difference['call']} on the {side}: {done.stderr.strip().splitlines()[-1]}")
    return complaints


def run(source, scope):
    """Return the value of the source's last statement."""
    *statements, last = ast.parse(source).body
    if not isinstance(last, ast.Expr):
        return exec(compile(source, scope["__file__"], "exec"), scope)
    exec(compile(ast.Module(statements, []), scope["__file__"], "exec"), scope)
    return eval(compile(ast.Expression(last.value), scope["__file__"], "eval"), scope)


def is_value(words, value, scope):
    if words == "a value that varies":
        return True
    if words.startswith("an instance of "):
        return words.endswith(type(value).__name__)
    if words.startswith("…") or words.endswith("…"):
        return unquoted(words.strip("…")) in unquoted(repr(value))
    if words == repr(value) or (isinstance(value, type) and words == value.__qualname__):
        return True
    expected = eval(words, scope)
    return type(expected) is type(value) and (expected == value or repr(expected) == repr(value))


def unquoted(text):
    return re.sub(r"""["'\\]""", "", text)


def is_named_with_its_message(words, error):
    name, _, message = words.partition(" (")
    if name.split(".")[-1] not in [cls.__name__ for cls in type(error).__mro__]:
        return False
    texts = str(error), ", ".join(map(str, error.args)), ", ".join(map(repr, error.args))
    message = unquoted(message[:-1])
    return any(message in unquoted(spelling) for text in texts for spelling in (text, repr(text)))


def holds(claim, scope):
    """`scope` has what came of the call: its `result` or `error`, the warnings `caught`, and its `out` and `err`."""
    error = scope.get("error")
    if claim.startswith("the exception "):
        return error is not None and is_named_with_its_message(claim.removeprefix("the exception "), error)
    if claim.startswith("the warning "):
        first = claim.removeprefix("the warning ").partition(") and ")[0].removesuffix(")") + ")"
        return is_named_with_its_message(first, scope["caught"][0].message)
    if about := re.fullmatch(r"[a-z ]+ for which `(.*)` is (.*)", claim):
        try:
            return is_value(about[2], eval(about[1], scope), scope)
        except Exception as raised:
            return about[2] == f"the exception {type(raised).__name__}"
    if printed := re.fullmatch("the (error )?output (.*)", claim):
        return is_value(printed[2], scope["err" if printed[1] else "out"], scope)
    if claim == "no warning":
        return not scope["caught"]
    return error is None and (claim == "no exception" or is_value(claim, scope["result"], scope))


def main(imports, call, claim):
    scope = {"__name__": "test_witness", "__file__": "<replay>"}
    outcome, out, err = {}, io.StringIO(), io.StringIO()
    try:
        exec("\n".join(imports), scope)
        with warnings.catch_warnings(record=True) as outcome["caught"]:
            warnings.simplefilter("always")
            with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
                outcome["result"] = run(call, scope)
    except BaseException as error:
        outcome["error"] = error
    scope |= outcome | {"out": out.getvalue(), "err": err.getvalue()}
    if not holds(claim, scope):
        sys.exit(f"it gives {outcome.get('error', outcome.get('result'))!r}, and not {claim}")


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
