"""How long a narrow run takes to start, and how soon `watch` answers a save."""

import contextlib
import signal
import subprocess
import time

from tests.benchmarks.speed import tools
from tests.benchmarks.speed.meter import variables_for
from tests.benchmarks.speed.table import Table, going_on, number

SETTLING_SECONDS = 1
# By project: a function, an edit to it that changes nothing, and a test file that reaches it.
PLACES = {
    "packaging": (
        "src/packaging/utils.py::parse_sdist_filename",
        (
            "(filename: str) -> tuple[NormalizedName, Version]:",
            "(filename: str) -> tuple[NormalizedName, Version]:  # edited",
        ),
        "tests/test_utils.py",
    ),
    "itsdangerous": (
        "src/itsdangerous/signer.py::Signer.get_signature",
        ("key = self.derive_key()", "key = self.derive_key()  # edited"),
        "tests/test_itsdangerous/test_signer.py",
    ),
}


def run(plan):
    table = Table("Everyday runs", "Run".ljust(50), "Figure".ljust(90))
    for project in plan.projects(PLACES):
        with going_on(f"everyday runs of {project.name}"):
            target, (old, new), test_file = PLACES[project.name]
            source = project.root / target.partition("::")[0]
            project.forget_runs()
            plain, narrow = (
                tools.plain(project),
                tools.doubleunder(project, "default", 1, target, "--sample=1"),
            )
            cpu, wall = narrow.log.preparation / plain.cpu, narrow.log.ready / plain.wall
            figure = (
                f"{cpu:.1f} plain runs of processor time, {wall:.1f} by the clock (one is {plain.wall:.1f} s)"
            )
            table.add(f"{project.name}: a narrow run's start-up", figure)
            with _watching(project, target) as next_round:
                next_round()
                for label, file, change in (
                    (
                        "a new test",
                        project.root / test_file,
                        lambda text: text + "\n\ndef test_new():\n    pass\n",
                    ),
                    ("a changed function", source, lambda text, old=old, new=new: text.replace(old, new)),
                ):
                    original = file.read_text("utf-8")
                    time.sleep(SETTLING_SECONDS)
                    file.write_text(change(original), "utf-8")
                    saved = time.perf_counter()
                    try:
                        line = next_round()
                        table.add(
                            f"{project.name}: watch, {label}",
                            f"{number(time.perf_counter() - saved)} s. {line}",
                        )
                    finally:
                        file.write_text(original, "utf-8")
                    next_round()


@contextlib.contextmanager
def _watching(project, target):
    """Gives a function that waits for a round's last line."""
    command = [project.venv / "bin/python", "-m", "doubleunder", "watch", target]
    options = {"cwd": project.root, "env": variables_for(project), "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        try:
            yield lambda: next(line.strip() for line in process.stdout if line.startswith("Watching"))
        finally:
            process.send_signal(signal.SIGINT)
