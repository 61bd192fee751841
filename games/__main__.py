"""`python -m games`. Each command imports what it needs, so that none pays for another's libraries."""

import os
from pathlib import Path

import click


@click.group()
def main() -> None:
    """The games that doubleunder is tried on."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


@main.command()
def ropejump() -> None:
    """Play Rope Jump: one button, and be in the air when the rope arrives."""
    from games.play.ropejump import app

    app.main()


@main.command()
def jumprope() -> None:
    """Play Jump Rope: four competition events over a simulated cord."""
    from games.play.jumprope import app

    app.main()


@main.command()
@click.option("--json", "as_json", is_flag=True, help="Print the headline figures as JSON instead of tables.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="Draw the shapes and the breathing curve in FILE (.png, .svg or .pdf).",
)
def rope(as_json: bool, plot: Path | None) -> None:
    """Study the shape of a turning rope."""
    from games.studies.command import run

    run(as_json, plot)


if __name__ == "__main__":
    main()
