"""A recipe: the whole configuration of a run."""

import itertools
import math
import os
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from sellsword.agents.network import SeatColumns
from sellsword.engine.registry import find_game
from sellsword.engine.threads import MAX_THREADS
from sellsword.kernel.spec import GameSpec
from sellsword.support.checks import Model, Seed, between, one_of, unknown

FORMAT = 1
SNAPSHOTS = "snapshots"  # As an opponent: the run's own past selves.

MAX_PARAMETERS = 100_000_000
MAX_ROLLOUT = 2**22
MAX_MIX = 4096


def _as_name(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


Steps = Annotated[int, between(1, 10**13)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=100)]
Widths = Annotated[
    tuple[Annotated[int, between(1, 16384)], ...], Field(max_length=32), BeforeValidator(_as_list)
]
Name = Annotated[str, BeforeValidator(_as_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_as_list)]


class Stage(Model):
    until: Share = Field(description="the share of the run at which this stage ends")
    options: dict[str, Any] = Field(description="options that replace the run's own until then")


class Recipe(Model):
    format: Annotated[int, between(1, FORMAT)] = Field(FORMAT, description="the version of this format")
    game: str = Field(description="the game's name")
    options: dict[str, Any] = Field({}, description="the game's options")
    mix: dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]] = Field(
        {}, description="lists of values for options; the tables share out all their combinations"
    )
    seed: Seed = Field(0, description="seeds the weights, the deals and the sampling")
    total_steps: Steps = Field(10_000_000, description="decisions to play, frozen opponents' included")
    device: str = Field("auto", description="`auto`, `cpu`, `cuda` or another torch device")
    threads: Annotated[int, between(0, MAX_THREADS)] = Field(
        0, description="for torch; 0 is all cores, up to 8"
    )

    start_from: Name | None = Field(
        None, description="a checkpoint, a run folder or `ppo`, whose weights the run begins with"
    )
    seat_encoder: Annotated[int, between(0, 1024)] = Field(
        0, description="width of a first layer that reads every seat with the same weights; 0 for none"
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

    tables: Annotated[int, between(1, 2**16)] = Field(1024, description="games played at once")
    rollout_steps: Annotated[int, between(1, 2**16)] = Field(32, description="decisions per table per update")
    minibatch: Annotated[int, between(2, MAX_ROLLOUT)] = Field(
        2048, description="decisions per gradient step"
    )
    learn_share: Annotated[float, Field(gt=0, le=1)] = Field(
        1.0, description="learn only from this share of the decisions, those with the largest advantages"
    )
    epochs: Annotated[int, between(1, 100)] = Field(1, description="passes over each rollout")
    optimiser: Annotated[str, one_of("optimiser", ("muon", "adam"))] = Field(
        "muon", description="for the hidden layers' weights: `muon` or `adam`"
    )
    learning_rate: Annotated[float, Field(gt=0, le=1)] = Field(4e-3, description="it falls in a line to 0")
    entropy: Weight = Field(0.04, description="weight of the entropy bonus at the start")
    final_entropy: Weight = Field(0.0, description="its weight at the end")
    gamma: Share = Field(1.0, description="discount per own decision")
    gae_lambda: Share = Field(0.9, description="how far advantages look ahead")
    clip_range: Annotated[float, Field(gt=0, le=1)] = Field(0.2, description="PPO's clip")
    value_weight: Weight = Field(0.5, description="weight of the value loss")
    max_grad_norm: Annotated[float, Field(gt=0)] = Field(0.5, description="gradients are clipped to this")

    opponents: Names = Field(
        (SNAPSHOTS,), description="frozen opponents or teammates, equally likely: `snapshots` and any agents"
    )
    opponent_share: Share = Field(0.2, description="share of games with one learner among frozen agents")
    snapshot_every: Steps = Field(1_000_000, description="steps between snapshots")
    pool_snapshots: Annotated[int, between(1, 1000)] = Field(5, description="how many of the newest play")

    shaping: Weight = Field(0.0, description="reward per unit of the game's measure of progress")
    final_shaping: Weight | None = Field(None, description="that reward at the end, if it differs")
    stage_reward: Weight = Field(
        0.0, description="reward for reaching the game's next stage, such as a round"
    )
    curriculum: tuple[Stage, ...] = Field((), description="stages, each with `until` and `options`")

    baselines: Names | None = Field(
        None,
        description="agents to be evaluated against, or beside; for rivals `heuristic` and `random` by default",
    )
    eval_every: Steps = Field(1_000_000, description="steps between evaluations")
    eval_games: Annotated[int, between(0, 10**6)] = Field(400, description="games in each; 0 for none")
    final_eval_games: Annotated[int, between(0, 10**6)] = Field(2000, description="games in the last one")
    save_seconds: Annotated[float, Field(ge=0)] = Field(30, description="time between saves")

    @property
    def spec(self) -> GameSpec:
        return find_game(self.game)

    @property
    def named_opponents(self) -> list[str]:
        return [name for name in self.opponents if name != SNAPSHOTS]

    def table_options(self, done: float) -> list[dict[str, Any]]:
        """The distinct options of the tables, when the share `done` of the run has been played."""
        stage = next((stage.options for stage in self.curriculum if done < stage.until), {})
        mixed = (dict(zip(self.mix, values, strict=True)) for values in itertools.product(*self.mix.values()))
        return [{**self.options, **combination, **stage} for combination in mixed]

    def seat_columns(self) -> SeatColumns:
        return SeatColumns(self.spec.layout, self.spec.layout.seat_pieces)

    def trunk_sizes(self) -> list[int]:
        """The trunk's inputs, then its widths."""
        if self.seat_encoder:
            return [self.seat_columns().encoded_size(self.seat_encoder), *self.trunk]
        return [self.spec.layout.size, *self.trunk]

    def secret_columns(self) -> list[int]:
        """Where the pieces of `critic_sees` lie in an observation."""
        places = (self.spec.layout.slices[name] for name in self.critic_sees)
        return [column for place in places for column in range(place.start, place.stop)]

    @property
    def secrets_size(self) -> int:
        return (self.spec.max_players - 1) * len(self.secret_columns())

    def plain(self) -> dict[str, Any]:
        return dict(_without_nones(self.model_dump(mode="json")))

    def differences(self, other: Self) -> list[str]:
        """The settings that would be stored differently."""
        own, theirs = self.plain(), other.plain()
        return [key for key in type(self).model_fields if own.get(key) != theirs.get(key)]

    @model_validator(mode="after")
    def _check_the_whole(self) -> Self:
        spec = self.spec
        ends = [stage.until for stage in self.curriculum]
        if ends != sorted(set(ends)):
            raise ValueError(f"the curriculum's stages must end in rising order, not at {ends}")
        if math.prod(map(len, self.mix.values())) > min(self.tables, MAX_MIX):
            raise ValueError(f"mix has more combinations than {min(self.tables, MAX_MIX)} tables can hold")
        for options in [self.options, *(one for done in [0, *ends] for one in self.table_options(done))]:
            spec.parse_options(options)
        if (self.shaping or self.final_shaping) and spec.progress is None:
            raise ValueError(f"shaping needs a measure of progress, and {spec.name} has none")
        if self.stage_reward and not (spec.stage and spec.cooperative):
            raise ValueError(f"stage_reward needs a co-operative game with stages, and {spec.name} isn't one")
        if self.seat_encoder and not spec.layout.seat_pieces:
            raise ValueError(
                f"seat_encoder needs a `seat_piece` in the observation, and {spec.name} has none"
            )
        for name in self.critic_sees:
            if name not in spec.layout.pieces:
                raise unknown("piece in critic_sees:", name, spec.layout.pieces)
        if self.critic_sees and not self.value_layers:
            raise ValueError("critic_sees needs value_layers, such as [64], to read those pieces")
        if self.tables * self.rollout_steps > MAX_ROLLOUT:
            raise ValueError(f"tables times rollout_steps must be at most {MAX_ROLLOUT:,}")
        heads = ((*self.policy_layers, len(spec.actions)), (*self.value_layers, 1))
        shared = self.trunk_sizes()
        shared += shared[-1:] * 2 * self.blocks
        chains = [shared, *((shared[-1], *head) for head in heads)]
        if (size := sum(a * b for chain in chains for a, b in itertools.pairwise(chain))) > MAX_PARAMETERS:
            raise ValueError(f"the network has {size:,} weights, and the limit is {MAX_PARAMETERS:,}")
        return self


def _without_nones(value: Any) -> Any:
    """TOML has no None. Leaving an option out means the same."""
    if isinstance(value, dict):
        return {key: _without_nones(item) for key, item in value.items() if item is not None}
    return [_without_nones(item) for item in value] if isinstance(value, list) else value
