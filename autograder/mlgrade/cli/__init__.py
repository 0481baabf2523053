"""The command line. Each command imports what it needs when it runs, so that all start quickly."""

import typer

from mlgrade import __version__
from mlgrade.cli import (
    audit,
    build,
    classroom,
    doctor,
    grade,
    gradebook,
    mark,
    new,
    rehearse,
    replay,
    similar,
)

app = typer.Typer(
    help="A machine-learning course, and an autograder that names the student's mistake.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        print(f"mlgrade {__version__}")
        raise typer.Exit


app.command("list")(grade.list_assignments)
app.command()(grade.grade)
app.command()(classroom.grade_class)
app.command()(mark.mark)
app.command()(replay.replay)
app.command()(similar.similar)
app.command()(gradebook.gradebook)
app.command()(build.build)
app.command()(rehearse.rehearse)
app.command()(audit.audit)
app.command()(new.new)
app.command()(doctor.doctor)
