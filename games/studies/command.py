"""The body of `python -m games rope`."""

import json
from pathlib import Path

import click

from games.studies.experiments import headline
from games.studies.tables import STUDIES

PLOT_FORMATS = (".png", ".svg", ".pdf")


def run(as_json: bool, plot: Path | None) -> None:
    if plot:
        _save_plot(plot)
    if as_json:
        click.echo(json.dumps(headline(), indent=2))
    else:
        for study in STUDIES:
            click.echo(study())


def _save_plot(path: Path) -> None:
    if path.suffix.lower() not in PLOT_FORMATS:
        raise click.BadParameter(f"{path} must end in one of {', '.join(PLOT_FORMATS)}", param_hint="--plot")
    if not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}", param_hint="--plot")
    from games.studies.plot import draw  # matplotlib is slow to import

    try:
        draw().savefig(path)
    except OSError as error:
        raise click.FileError(str(path), error.strerror) from error
