"""Turns a draft's CHECK lines into assertions, some strong and some weak, that the unmutated code passes.

Each form evaluates its expression exactly once, so the finished suite goes through the same states as the draft.
"""

import ast
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.harness.support import environment, write

CHECK = re.compile(r"^( *|>>> )CHECK (.*)$", re.MULTILINE)


def finish(draft, seed):
    seen, chance = observe(draft), random.Random(seed)
    strength = chance.choice([0.35, 0.6, 0.85])

    def assertion(check, margin, expression):
        lines = statement(expression, seen.get(check, []), chance, strength)
        if margin == ">>> ":
            return ">>> " + "\n... ".join(lines)
        return "\n".join(margin + line for line in lines)

    return replace_checks(draft, assertion)


def replace_checks(draft, replacement):
    def replace(name, text):
        return CHECK.sub(lambda match: replacement(f"{name}:{match.start()}", *match.groups()), text)

    return {name: replace(name, text) for name, text in draft.items()}


def observe(draft):
    files = replace_checks(draft, lambda check, margin, text: f"{margin}record({check!r}, lambda: {text})")
    with tempfile.TemporaryDirectory() as scratch:
        root, out = write(Path(scratch, "project"), files), Path(scratch, "seen.json")
        command = [sys.executable, "-BP", Path(__file__).with_name("recorder.py"), out]
        variables = environment(PYTEST_DEBUG_TEMPROOT=scratch)
        done = subprocess.run(command, cwd=root, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, f"The draft does not run:\n{done.stdout}{done.stderr}"
        return json.loads(out.read_bytes())


def statement(expression, outcomes, chance, strength):
    """Lines that hold for all the outcomes: a check in a parametrized test has many, and in a skipped test none."""
    evaluate = f"_ = {expression}"
    if errors := [outcome["error"] or "Exception" for outcome in outcomes if "error" in outcome]:
        lines = ["try:", f"    {evaluate}", f"except ({', '.join(sorted(set(errors)))}):", "    pass"]
        return lines + ["else:", "    assert False"] * (len(errors) == len(outcomes))
    texts = sorted({outcome["value"] for outcome in outcomes})
    try:
        values = [ast.literal_eval(text) for text in texts]
    except (ValueError, SyntaxError):
        return [evaluate]
    if not values:
        return [chance.choice([evaluate, f"assert {expression}"])]
    if chance.random() < strength:
        return [chance.choice([f"assert {expression} in {values}", f"assert repr({expression}) in {texts}"])]
    weak = [evaluate, evaluate, f"assert bool({expression}) in {sorted(set(map(bool, values)))}"]
    if None not in values:
        weak.append(f"assert {expression} is not None")
    if all(isinstance(value, int) for value in values):
        weak += [f"assert {expression} >= {min(values)}", f"assert {expression} <= {max(values)}"]
    return [chance.choice(weak)]
