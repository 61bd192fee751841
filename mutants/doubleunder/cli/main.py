"""Starts doubleunder, and turns every way that a command can end into a message and an exit status."""

import gc
import signal
import sys
import traceback
from collections.abc import Sequence

import click

from doubleunder import engine
from doubleunder.cli import options
from doubleunder.cli.accept import accept
from doubleunder.cli.audit import audit_verdicts
from doubleunder.cli.compare import compare
from doubleunder.cli.context import console
from doubleunder.cli.defer import defer
from doubleunder.cli.explain import explain
from doubleunder.cli.list import list_mutants
from doubleunder.cli.merge import merge
from doubleunder.cli.run import run
from doubleunder.cli.show import show
from doubleunder.cli.watch import watch
from doubleunder.errors import DoubleunderError, Exit
from doubleunder.project import installation
from doubleunder.report.invocation import Invocation
from doubleunder.report.terminal import printable

COLLECT_AFTER_OBJECTS = 50_000  # we build many objects that last and few cycles, so collecting often is waste


@click.group(
    commands=[run, watch, list_mutants, show, explain, accept, defer, audit_verdicts, merge, compare],
    epilog=options.example("run"),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="doubleunder", message="doubleunder %(version)s")
def cli() -> None:
    """Mutation testing for pytest projects: break the code on purpose, and see which suites notice."""


def main() -> None:
    """Set this process up, run its command line, and exit."""
    installation.restore_users_variables()
    _treat_signals_as_ctrl_c()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    with engine.no_strays():
        status = execute(sys.argv[1:])
    gc.freeze()  # or Python would walk every mutant once more on its way out
    sys.exit(status)


def execute(arguments: Sequence[str]) -> int:
    """Run one command line, and return its exit status."""
    console.invocation = Invocation(installation.start_command())
    try:
        status = cli.main(arguments, prog_name="doubleunder", standalone_mode=False)
        return int(status or Exit.PASSED)
    except click.ClickException as error:
        error.show()
        return Exit.USAGE
    except DoubleunderError as error:
        return _fail(error.status, console.invocation.adapt(str(error)))
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(Exit.INCOMPLETE, f"The command could not finish: {place}{error.strerror or error}")
    except (click.Abort, KeyboardInterrupt):
        return _fail(Exit.INTERRUPTED, "Interrupted.")
    except Exception:  # left to Python, it would give status 1, which means a survivor
        return _fail(Exit.INCOMPLETE, f"{traceback.format_exc()}This is a bug in doubleunder.")


def _fail(status: Exit, message: str) -> Exit:
    click.echo(printable(message.strip()), err=True)
    return status


def _treat_signals_as_ctrl_c() -> None:
    """Clear up on SIGTERM and SIGHUP as on Ctrl-C. Under nohup, SIGHUP stays ignored."""
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _interrupt)


def _interrupt(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # clearing up is quick, and must not be cut short
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
