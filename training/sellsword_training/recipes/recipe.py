"""A recipe: the whole configuration of a run, as a user writes it and as a run stores it."""

import itertools
import math
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from sellsword.agents.loading import name_of_path
from sellsword.agents.names import pinned
from sellsword.engine.history import MAX_HISTORY
from sellsword.engine.registry import registered_game
from sellsword.engine.threads import MAX_THREADS
from sellsword.kernel.spec import MAX_VERSION, GameSpec
from sellsword.support.checks import (
    InputError,
    Model,
    Seed,
    as_list,
    between,
    is_list,
    one_of,
    quote,
    unknown,
)
from sellsword.support.importing import Reference
from sellsword_training.recipes.opponents import SNAPSHOTS
from sellsword_training.recipes.shape import Shape
from sellsword_training.storage.migrations import upgraded_recipe

FORMAT = 3
OPPONENT_SHARE = 0.2
SAMPLINGS = ("even", "hardest")
SELECTIONS = ("sample", "largest")
# The share of the learning rate that is left, by the share of the run that is.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "linear": lambda remaining: remaining,
    "constant": lambda remaining: 1.0,
    "cosine": lambda remaining: (1 - math.cos(math.pi * remaining)) / 2,
}

# The settings that say which network is trained: those of the built-in kind, and those of a user's own.
BUILT_IN_NETWORK = ("seat_encoder", "seat_tokens", "trunk", "blocks", "policy_layers", "value_layers")
OWN_NETWORK = ("network", "network_options", "history")

# Those that a resumed run may change. The others define what it learns.
ADJUSTABLE = (
    "total_steps",
    "device",
    "workers",
    "threads",
    "worker_timeout",
    "keep_best",
    "eval_every",
    "eval_games",
    "final_eval_games",
    "save_seconds",
)
MAX_PARAMETERS = 100_000_000
MAX_STEPS = 10**13
MAX_ROLLOUT = 2**22
MAX_MIX = 4096
MAX_WORKERS = 1024
MAX_STAGES = 1000
MAX_OPTION_SETS = 2**16


def as_name(value: Any) -> Any:
    if not isinstance(value, os.PathLike):
        return value
    return f"./{SNAPSHOTS}" if os.fspath(value) == SNAPSHOTS else name_of_path(value)


def _as_device_name(value: object) -> object:
    """A `torch.device` is known without importing torch."""
    return str(value) if type(value).__module__ == "torch" else value


def _as_stored_in_toml(value: object) -> object:
    """A resumed run must get the same values."""
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _as_stored_in_toml(item) for key, item in value.items()}
    if is_list(value):
        return [*map(_as_stored_in_toml, value)]
    if not isinstance(plain := value.item() if isinstance(value, np.generic) else value, str | int | float):
        raise ValueError(f"a recipe holds only numbers, text, booleans, lists and tables, not {quote(value)}")
    return plain


Steps = Annotated[int, between(1, MAX_STEPS)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=100)]
Widths = Annotated[
    tuple[Annotated[int, between(1, 16384)], ...], Field(max_length=32), BeforeValidator(as_list)
]
Name = Annotated[str, BeforeValidator(as_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]


class CurriculumStage(Model):
    until: Share = Field(description="the share of the run at which this stage ends")
    options: dict[str, Any] = Field(description="options that replace the run's own until then")


class Recipe(Model):
    newest_format = FORMAT

    format: Annotated[int, between(1, FORMAT)] = Field(FORMAT, description="the version of this format")
    game: str = Field(description="the game's name, or `file.py:name` for a game of your own")
    version: Annotated[int, between(0, MAX_VERSION)] | None = Field(
        None, description="the game's version; the newest by default"
    )
    options: dict[str, Any] = Field({}, description="the game's options")
    mix: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = Field(
        {}, description="lists of values for options; the tables share out all their combinations"
    )
    seed: Seed = Field(0, description="seeds the weights, the deals and the sampling")
    total_steps: Steps = Field(10_000_000, description="decisions to play")
    count_steps: Annotated[str, one_of("count_steps", ("all", "learner"))] = Field(
        "all", description="whose decisions are steps: `all` seats', or only the `learner`'s"
    )
    device: Annotated[str, BeforeValidator(_as_device_name)] = Field(
        "auto", description="`auto`, `cpu`, `cuda` or another torch device"
    )
    workers: Annotated[int, between(0, MAX_WORKERS)] = Field(
        0, description="processes that share the tables; 0 [chooses](training.md#how-many-workers)"
    )
    threads: Annotated[int, between(0, MAX_THREADS)] = Field(
        0, description="for torch in each worker; 0 is one, or for a lone worker all cores, up to 8"
    )
    worker_timeout: Annotated[float, Field(ge=1, le=10**6)] = Field(
        40, description="seconds without a step, after which a worker counts as hanging"
    )

    start_from: Name | None = Field(
        None, description="a checkpoint, a run folder or `ppo`, whose weights the run begins with"
    )
    value_only: bool = Field(
        False, description="train only that agent's value, and leave its policy as it is"
    )
    network: str | None = Field(
        None, description="`file.py:Class`, a [torch module of your own](extending.md), for the layers below"
    )
    network_options: Annotated[dict[str, Any], BeforeValidator(_as_stored_in_toml)] = Field(
        {}, description="keywords for that class"
    )
    history: Annotated[int, between(0, MAX_HISTORY)] = Field(
        0, description="how many of the last moves that network gets"
    )
    algorithm: str | None = Field(None, description="`file.py:Class`, a subclass of `SelfPlayPPO`")
    seat_encoder: Annotated[int, between(0, 1024)] = Field(
        0, description="width of a first layer that reads every seat with the same weights; 0 for none"
    )
    seat_tokens: Annotated[int, between(0, 1024)] = Field(
        0, description="width of the tokens that read the seats as a ring, in its place; 0 for none"
    )
    trunk: Widths = Field((128, 128), description="widths of the layers that policy and value share")
    blocks: Annotated[int, between(0, 32)] = Field(
        0, description="residual blocks after the trunk, of two layers as wide as its last"
    )
    policy_layers: Widths = Field((), description="widths of the policy's own layers")
    value_layers: Widths = Field((), description="widths of the value's own layers")
    critic_sees: Names = Field(
        (), description="pieces of the other seats' observations that the value gets too, in training only"
    )

    precision: Annotated[str, one_of("precision", ("float32", "bfloat16"))] = Field(
        "float32", description="of the built-in network's products in training: `float32` or `bfloat16`"
    )

    tables: Annotated[int, between(1, 2**16)] = Field(1024, description="games played at once")
    rollout_steps: Annotated[int, between(1, 2**16)] = Field(32, description="decisions per table per update")
    minibatch: Annotated[int, between(2, MAX_ROLLOUT)] = Field(
        2048, description="decisions per gradient step"
    )
    learn_share: Annotated[float, Field(gt=0, le=1)] = Field(
        1.0, description="learn only from this share of the decisions, which leaves time for more games"
    )
    learn_from: Annotated[str, one_of("learn_from", SELECTIONS)] = Field(
        "sample",
        description="which: a weighted `sample`, or the `largest` advantages, which biases the value",
    )
    epochs: Annotated[int, between(1, 100)] = Field(1, description="passes over each rollout")
    optimiser: Annotated[str, one_of("optimiser", ("muon", "adam"))] = Field(
        "muon", description="for the hidden layers' weights: `muon` or `adam`"
    )
    learning_rate: Annotated[float, Field(gt=0, le=1)] = Field(4e-3, description="at the start")
    schedule: Annotated[str, one_of("schedule", SCHEDULES)] = Field(
        "linear", description="the learning rate falls to 0 as `linear` or `cosine`, or is `constant`"
    )
    entropy: Weight = Field(0.04, description="weight of the entropy bonus at the start")
    final_entropy: Weight = Field(0.0, description="its weight at the end")
    log_barrier: Weight = Field(
        0.0, description="weight of a loss that keeps every legal action in play; it falls in a line to 0"
    )
    gamma: Share = Field(1.0, description="discount per own decision")
    gae_lambda: Share = Field(0.9, description="how far advantages look ahead")
    clip_range: Annotated[float, Field(gt=0, le=1)] = Field(0.2, description="PPO's clip")
    value_weight: Weight = Field(0.5, description="weight of the value loss")
    max_grad_norm: Annotated[float, Field(gt=0)] = Field(0.5, description="gradients are clipped to this")

    opponents: Names = Field(
        (SNAPSHOTS,),
        description="frozen opponents or teammates, `snapshots` or any agents",
    )
    opponent_sampling: Annotated[str, one_of("opponent_sampling", SAMPLINGS)] = Field(
        "even", description="`even`, or `hardest` for more games with those with whom the learner loses"
    )
    opponent_share: Share = Field(
        OPPONENT_SHARE, description="share of games in which the learner sits among frozen agents"
    )
    opponents_until: Annotated[float, Field(gt=0, le=1)] = Field(
        1.0, description="after this share of the run all games are self-play, and the value learns those"
    )
    learner_seats: Annotated[int, between(1, 64)] = Field(1, description="how many seats it has there")
    snapshot_every: Steps = Field(1_000_000, description="steps between snapshots")
    pool_snapshots: Annotated[int, between(1, 1000)] = Field(5, description="how many of the newest play")

    teacher: Name | None = Field(None, description="any agent, whose choices are imitated early in the run")
    teacher_weight: Weight = Field(0.3, description="weight of that imitation at the start")
    teacher_until: Annotated[float, Field(gt=0, le=1)] = Field(
        0.25, description="the share of the run by which that weight has fallen to 0"
    )

    shaping: Weight = Field(0.0, description="reward per unit of the game's measure of progress")
    final_shaping: Weight | None = Field(None, description="that reward at the end, if it differs")
    stage_reward: Weight = Field(
        0.0, description="reward for reaching the game's next stage, such as a round"
    )
    curriculum: tuple[CurriculumStage, ...] = Field(
        (), max_length=MAX_STAGES, description="stages, each with `until` and `options`"
    )

    baselines: Names | None = Field(
        None,
        description="agents to be evaluated against, or beside; for rivals `heuristic` and `random` by default",
    )
    eval_every: Steps = Field(1_000_000, description="steps between evaluations")
    eval_games: Annotated[int, between(0, 10**6)] = Field(400, description="games in each; 0 for none")
    final_eval_games: Annotated[int, between(0, 10**6)] = Field(2000, description="games in the last one")
    keep_best: bool = Field(False, description="keep the agent that did best in them, as `RUN/best`")
    save_seconds: Annotated[float, Field(ge=0)] = Field(30, description="time between saves")

    def __repr_args__(self) -> list[tuple[str | None, Any]]:
        """Only the settings that are not at their defaults."""
        fields = type(self).model_fields.items()
        return [(key, value) for key, field in fields if (value := getattr(self, key)) != field.default]

    @cached_property
    def spec(self) -> GameSpec:
        return registered_game(Reference.parse(self.game).name, self.version, "the recipe")

    @property
    def named_opponents(self) -> list[str]:
        return [name for name in self.opponents if name != SNAPSHOTS]

    @property
    def named_baselines(self) -> tuple[str, ...]:
        if self.baselines is not None or self.spec.cooperative:
            return self.baselines or ()
        return ("heuristic", "random") if self.spec.heuristic else ("random",)

    def pinned(self, stored: "Recipe | None" = None) -> Self:
        """The recipe with every version written out. A bare name keeps its meaning in `stored`, or is the newest."""

        def pin(names: Sequence[str], earlier: Sequence[str | None]) -> tuple[str, ...]:
            pairs = zip(names, itertools.chain(earlier, itertools.repeat(None)), strict=False)
            return tuple(pinned(name, self.spec, then) for name, then in pairs)

        changes = {
            "format": FORMAT,
            "version": self.spec.version,
            "opponents": pin(self.opponents, stored.opponents if stored else ()),
            "baselines": pin(self.named_baselines, stored.named_baselines if stored else ()),
        }
        for key in ("start_from", "teacher"):
            if name := getattr(self, key):
                changes[key] = pinned(name, self.spec, getattr(stored, key, None))
        return self.model_copy(update=changes)

    def table_options(self, done: float) -> list[dict[str, Any]]:
        """The distinct options of the tables, when the share `done` of the run has been played."""
        stage = next((stage.options for stage in self.curriculum if done < stage.until), {})
        mixed = (dict(zip(self.mix, values, strict=True)) for values in itertools.product(*self.mix.values()))
        return [{**self.options, **combination, **stage} for combination in mixed]

    @property
    def most_workers(self) -> int:
        """Each needs a table, and two decisions of every minibatch."""
        return min(self.tables, self.minibatch // 2)

    @property
    def shape(self) -> Shape:
        """The sizes of the built-in network's layers."""
        return Shape(self.spec, **{key: getattr(self, key) for key in (*BUILT_IN_NETWORK, "critic_sees")})

    def plain(self) -> dict[str, Any]:
        return dict(_without_nones(self.model_dump(mode="json")))

    def differences(self, other: Self) -> list[str]:
        """The settings that differ between two pinned recipes. How the game is spelt doesn't count."""
        own, theirs = ({**one.plain(), "game": one.spec.name} for one in (self, other))
        return [key for key in type(self).model_fields if own.get(key) != theirs.get(key)]

    @model_validator(mode="after")
    def _check_the_whole(self) -> Self:
        spec = self.spec
        ends = [stage.until for stage in self.curriculum]
        if ends != sorted(set(ends)):
            raise ValueError(f"the curriculum's stages must end in rising order, not at {ends}")
        if (mixed := math.prod(map(len, self.mix.values()))) > min(self.tables, MAX_MIX):
            raise ValueError(f"mix has more combinations than {min(self.tables, MAX_MIX)} tables can hold")
        if mixed * len(ends) > MAX_OPTION_SETS:
            raise ValueError(f"the stages times the combinations of mix must be at most {MAX_OPTION_SETS:,}")
        for options in [self.options, *(one for done in [0, *ends] for one in self.table_options(done))]:
            spec.parse_options(options)
        for options in (one for done in [0, *ends] if done < 1 for one in self.table_options(done)):
            check_learner_seats(self.learner_seats, spec.parse_options(options).num_players)
        for dial in spec.options.dials:
            if None in (*self.mix.get(dial, ()), *(stage.options.get(dial, 0) for stage in self.curriculum)):
                raise ValueError(f'a run can\'t store None: write "default" for the usual {dial}')
        check_rewards(spec, self.shaping or self.final_shaping or 0, self.stage_reward)
        if self.network is None and (self.history or self.network_options):
            raise ValueError("history and network_options are for a network of your own: set network too")
        if self.value_only and (self.network or not self.start_from):
            raise ValueError("value_only needs start_from, and the built-in network")
        if self.network and self.critic_sees:
            raise ValueError("critic_sees is for the built-in network. Your own loss has `minibatch.hidden`")
        if self.seat_encoder and not spec.layout.seat_pieces:
            raise ValueError(
                f"seat_encoder needs a `seat_piece` in the observation, and {spec.name} has none"
            )
        if self.seat_tokens and not spec.seat_tokens:
            raise ValueError(
                f"seat_tokens needs a game that declares its SeatTokens, and {spec.name} has none"
            )
        if self.seat_tokens and self.seat_encoder:
            raise ValueError("seat_tokens take the place of the seat_encoder: set one of them to 0")
        if self.network and self.precision != "float32":
            raise ValueError("precision is for the built-in network. Your own is trained in float32")
        for name in self.critic_sees:
            if name not in spec.layout.pieces:
                raise unknown("piece in critic_sees:", name, spec.layout.pieces)
        if self.critic_sees and not self.value_layers:
            raise ValueError("critic_sees needs value_layers, such as [64], to read those pieces")
        if self.workers > self.most_workers:
            raise ValueError(
                f"workers must be at most {self.most_workers}: each needs a table, and two decisions of a minibatch"
            )
        if self.tables * self.rollout_steps > MAX_ROLLOUT:
            raise ValueError(f"tables times rollout_steps must be at most {MAX_ROLLOUT:,}")
        if (size := sum(map(math.prod, self.shape.layer_sizes()))) > MAX_PARAMETERS:
            raise ValueError(f"the network has {size:,} weights, and the limit is {MAX_PARAMETERS:,}")
        return self


def check_rewards(spec: GameSpec, shaping: float, stage_reward: float) -> None:
    if shaping and spec.progress is None:
        raise InputError(f"shaping needs a measure of progress, and {spec.name} has none")
    if stage_reward and not (spec.stage and spec.cooperative):
        raise InputError(f"stage_reward needs a co-operative game with stages, and {spec.name} isn't one")


def check_learner_seats(learner_seats: int, num_players: int) -> None:
    if learner_seats > 1 and learner_seats >= num_players:
        raise InputError(
            f"learner_seats = {learner_seats} leaves no seat for a frozen agent at a table of {num_players}"
        )


def parse_stored(settings: Mapping[str, Any], what: str) -> Recipe:
    """The recipe that a run, a sweep or a checkpoint holds. A user's own game must have been imported."""
    return Recipe.parse(upgraded_recipe(settings), what).pinned()


def _without_nones(value: Any) -> Any:
    """TOML has no None. Leaving an option out means the same."""
    if isinstance(value, dict):
        return {key: _without_nones(item) for key, item in value.items() if item is not None}
    return [_without_nones(item) for item in value] if isinstance(value, list) else value
