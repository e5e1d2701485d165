"""The `sellsword` command. Its modules import the library inside each command, to keep `--help` quick."""

import io
import sys
import warnings
from collections.abc import Sequence

import typer

from sellsword_training.cli import evaluating, playing, tools, training
from sellsword_training.extras import MissingExtraError

BAD_INPUT, SYSTEM_FAILURE, INTERRUPTED = 2, 1, 130

app = typer.Typer(
    help="Train, evaluate and play agents for card games.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("train")(training.train)
app.command("eval")(evaluating.evaluate)
app.command("compare")(evaluating.compare)
app.command("tournament")(evaluating.tournament)
app.command("exploit")(training.exploit)
app.command("suite")(evaluating.suite)
app.command("report")(evaluating.report)
app.command("play")(playing.play)
app.command("replay")(playing.replay)
app.command("review")(playing.review)
app.command("export")(tools.export)
app.command("import-sb3")(training.import_sb3)
app.command("compile")(tools.compile_games)
app.command("list")(tools.list_all)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. An expected failure is one line on standard error, and no traceback."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, a pipe's code page lacks most characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: _say(f"warning: {message}")
            return app(words, prog_name="sellsword", standalone_mode=False) or 0
    except (typer.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except OSError as error:
        _say(f"error: {error}")
        return SYSTEM_FAILURE
    except Exception as error:
        if (problem := _bad_input(error)) is None:
            raise
        _say(f"error: {problem}")
        return BAD_INPUT


def _bad_input(error: Exception) -> str | None:
    if hasattr(error, "format_message"):  # Typer's own errors of usage.
        return f"{error.format_message()} See --help."
    from sellsword import InputError

    return str(error) if isinstance(error, InputError | MissingExtraError) else None


def _say(text: str) -> None:
    print("sellsword:", " ".join(text.splitlines()), file=sys.stderr)
