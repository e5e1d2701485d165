"""The commands that need torch."""

import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Abort, Argument, Exit, Option

import sellsword_training as library
from sellsword_training.cli.arguments import (
    AcceptChanges,
    Agent,
    Game,
    GameOptions,
    Greedy,
    Json,
    Players,
    Ray,
    Resume,
    Seed,
    Settings,
    count_option,
    game_options,
    key_values,
)
from sellsword_training.cli.evaluating import saving_failures
from sellsword_training.cli.output import show
from sellsword_training.extras import needing_extra

if TYPE_CHECKING:
    from sellsword_training.studies.run import Run

UNFINISHED = 75  # EX_TEMPFAIL of sysexits.h: try again later.


def train(
    config: Annotated[str, Argument(help="A recipe from `sellsword list`, a TOML file, or a run to resume.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder. [default: runs/RECIPE]")] = None,
    settings: Settings = None,
    resume: Resume = False,
    ray: Ray = None,
    processes: Annotated[int | None, count_option("A sweep's runs at a time. [default: one a core]")] = None,
    accept_changes: AcceptChanges = False,
    start_or_resume: Annotated[
        bool, Option("--start-or-resume", help="Resume if --out holds a run, and else start one.")
    ] = False,
    max_minutes: Annotated[
        float | None,
        Option(
            metavar="MINUTES",
            help=f"Save and stop in this time. If unfinished, exit with {UNFINISHED}.",
        ),
    ] = None,
) -> None:
    """Train an agent with self-play PPO. A list, as in --set seed=0,1,2, trains one for each value."""
    changes, started = key_values(settings), time.monotonic()
    with _saying_how_to_resume(), saving_failures():
        with needing_extra("train", "train"):
            from sellsword_training.distributed.torchrun import torchrun_launch
            from sellsword_training.runs.sweep import is_sweep

        if max_minutes and max_minutes > 0:  # The imports count too.
            max_minutes = max(max_minutes - (time.monotonic() - started) / 60, sys.float_info.min)
        common: dict[str, Any] = {"overrides": changes, "ray": ray, "accept_changes": accept_changes}
        common |= {"start_or_resume": start_or_resume, "max_minutes": max_minutes}
        if (launch := torchrun_launch()) and launch.rank:  # The first worker reads the recipe, and speaks.
            library.train(config, out, resume, **common)
            return
        if is_sweep(config, changes):
            runs = list(library.sweep(config, out, resume, processes=processes, **common).values())
            for run in runs:
                _sum_up(run)
        else:
            if processes is not None:
                warnings.warn(
                    "--processes has no effect without a sweep. One run has --set workers=N", stacklevel=1
                )
            runs = [library.train(config, out, resume, **common)]
            (_conclude if runs[0].is_finished else _sum_up)(runs[0])
    if not all(run.is_finished for run in runs):
        print("The time is up. To go on, use --resume or --start-or-resume.", file=sys.stderr)
        raise Exit(UNFINISHED)


def exploit(
    game: Game,
    agent: Agent,
    steps: Annotated[int, count_option("The training budget.")] = 10_000_000,
    players: Players = None,
    games: Annotated[int, count_option("For measuring the best response.")] = 4000,
    seed: Seed = 0,
    option: GameOptions = None,
    greedy: Greedy = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder. [default: runs/exploit]")] = None,
    settings: Settings = None,
    resume: Resume = False,
    as_json: Json = False,
    warm: Annotated[
        bool, Option("--warm", help="Start from the agent's weights, or else from ppo's.")
    ] = False,
    accept_changes: AcceptChanges = False,
) -> None:
    """Train a best response to a frozen agent: a lower bound on its exploitability."""
    from sellsword_training.storage.run_folder import default_folder

    options, overrides = game_options(players, option, game), key_values(settings)
    folder = out or default_folder("exploit", resume)
    with _saying_how_to_resume(), saving_failures():
        result = library.exploit(
            game,
            agent,
            steps,
            games,
            seed,
            greedy,
            folder,
            resume,
            False,
            overrides,
            warm,
            accept_changes,
            **options,
        )
    show(result, as_json)


def import_sb3(
    model: Annotated[Path, Argument(help="A .zip saved by MaskablePPO, with an MlpPolicy.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="[default: MODEL with .safetensors]")] = None,
    game: Annotated[str | None, Option(help="Needed only if the model's spaces fit several games.")] = None,
) -> None:
    """Turn a stock MaskablePPO model into a checkpoint. The zip must be trusted: reading it runs code."""
    print(f"Wrote {library.import_sb3(model, out, game)}")


def _sum_up(run: "Run") -> None:
    if not run.is_finished:
        print(f"Stopped at {run.steps:,} of {run.recipe.total_steps:,} steps: {run.folder}")
        return
    print(f"Trained {run.steps:,} steps in {run.seconds / 60:.1f} minutes: {run.checkpoint}")
    for result in run.evaluations:
        print(f"  wins {result.rate} {result.line_up}, over {result.games:,} games")


def _conclude(run: "Run") -> None:
    from sellsword.adapters.registration import gymnasium_id
    from sellsword.support.importing import Reference
    from sellsword_training.storage.sources import locate_in_run

    _sum_up(run)
    spec = run.recipe.spec
    arguments = {**run.recipe.options, spec.others: run.checkpoint.as_posix()}
    call = ", ".join([repr(gymnasium_id(spec)), *(f"{name}={value!r}" for name, value in arguments.items())])
    # Dealing a game of the user's own imports its code, which registers it.
    own_game = (
        f"sellsword.new_game({locate_in_run(run.recipe.game, run.folder)!r}); "
        if Reference.parse(run.recipe.game).source
        else ""
    )
    print(f"Load it as {spec.others}:\n  import gymnasium, sellsword; {own_game}env = gymnasium.make({call})")


@contextmanager
def _saying_how_to_resume() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as stop:
        print(str(stop) or "Stopped. --resume goes on from the last save.", file=sys.stderr)
        raise Abort from None
    except OSError as error:
        raise OSError(f"{error}. Any earlier save is whole: put that right, then use --resume") from error
