"""`python -m games`. Each command imports what it needs, so that none pays for another's libraries."""

from pathlib import Path

import click


@click.group()
def main() -> None:
    """The games that doubleunder is tried on."""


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
