"""The games as OpenSpiel's. Chance draws a seed, byte by byte, and from there the engine plays as ever."""

import json
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, get_origin

import numpy as np
import pyspiel

from sellsword.engine.state import State
from sellsword.kernel.spec import Facts, GameSpec
from sellsword.support.checks import InputError, integer, takes_a_list, takes_a_number

SEED_BYTES = 6  # As many as an evaluation's deals have.

_BYTE = [(value, 1 / 256) for value in range(256)]
_LEFT_OUT = -1  # A parameter can't be None.


def register(spec: GameSpec, name: str) -> None:
    kinds, utility = pyspiel.GameType, pyspiel.GameType.Utility
    game_type = pyspiel.GameType(
        short_name=name,
        long_name=f"Sellsword {spec.title}",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,  # In any game, the seed is hidden.
        utility=utility.IDENTICAL if spec.cooperative else utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=spec.max_players,
        min_num_players=spec.options.seats[0],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(spec),
    )
    pyspiel.register_game(game_type, type(name, (SpielGame,), {"spec": spec, "game_type": game_type}))


class SpielGame(pyspiel.Game):  # type: ignore[misc]
    spec: ClassVar[GameSpec]
    game_type: ClassVar[Any]

    def __init__(self, parameters: Mapping[str, Any] | None = None) -> None:
        spec = self.spec
        self.options = options = spec.parse_options(_options(spec, parameters or {}))
        info = pyspiel.GameInfo(
            num_distinct_actions=len(spec.actions),
            max_chance_outcomes=len(_BYTE),
            num_players=options.num_players,
            min_utility=0.0 if spec.cooperative else -1 / (options.num_players - 1),
            max_utility=1.0,
            utility_sum=None if spec.cooperative else 0.0,
            max_game_length=options.max_steps,
        )
        super().__init__(self.game_type, info, dict(parameters or {}))

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self.spec, self.game_type.short_name, self.get_parameters())

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def state_from(self, game: State) -> "SpielState":
        """A copy of a table, such as `turn.sample_state()`. Its history, and what the seats recall, begin here."""
        if not isinstance(game, State) or (game.spec, game.options) != (self.spec, self.options):
            raise InputError(f"state_from takes a State of {self}, with the same options, not {game!r}")
        state = SpielState(self)
        state.begin(game.clone())
        return state

    def max_chance_nodes_in_history(self) -> int:
        return SEED_BYTES

    def make_py_observer(self, kind: Any = None, parameters: Mapping[str, Any] | None = None) -> Any:
        """An observer of all that one seat sees. For any other `kind`, None tells OpenSpiel that there is none."""
        if parameters:
            raise InputError("an observer takes no parameters")
        if kind and not (kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER):
            return None
        return _Observer(self.spec, recalls=bool(kind and kind.perfect_recall))


def _load(spec: GameSpec, name: str, parameters: Mapping[str, Any]) -> Any:
    """Load a pickled game, in a process that may not have registered it."""
    register(spec, name)
    return pyspiel.load_game(name, parameters)


class _Memory(NamedTuple):
    """What a seat has seen up to the moment `then`. It is brought up to date only when someone asks."""

    then: State
    text: str = ""

    def __deepcopy__(self, memo: object) -> "_Memory":
        return self

    def up_to(self, now: State, seat: int) -> "_Memory":
        """This memory with a line for each later move as the seat saw it, and what changed in its view."""
        game = self.then.clone()
        view = game.view(seat)
        lines = [self.text or json.dumps(view)]
        for move in now.history[len(game.history) :]:
            game.apply(move.action)
            before, view = view, game.view(seat)
            changes: Facts = {key: value for key, value in view.items() if before.get(key) != value}
            lines.append(f"seat {move.seat}: {game.spec.as_seen(move, seat).action} {json.dumps(changes)}")
        return _Memory(game, "\n".join(lines))


class SpielState(pyspiel.State):  # type: ignore[misc]
    """A game in play. `table` is the engine's `State`, once the seed has been drawn."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.table: State | None = None
        self._seed: list[int] = []
        self._memories: list[_Memory] = []

    def __str__(self) -> str:
        if self.table is None:
            return f"Drawing the seed: {self._seed}"
        return self.table.describe(0, all_hands=True)

    def begin(self, table: State) -> None:
        self.table, self._memories = table, [_Memory(table.clone())] * table.num_players

    def current_player(self) -> int:
        seat = pyspiel.PlayerId.CHANCE if self.table is None else self.table.current_seat
        return int(pyspiel.PlayerId.TERMINAL if seat is None else seat)

    def is_terminal(self) -> bool:
        return self.table is not None and self.table.is_over

    def returns(self) -> list[float]:
        return self.table.returns if self.table else [0.0] * self.num_players()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return [] if self.table else _BYTE.copy()

    def recall(self, seat: int) -> str:
        """The information state of `seat`: all that it has seen, in order."""
        if self.table is None:
            return ""
        self._memories[seat] = self._memories[seat].up_to(self.table, seat)
        return self._memories[seat].text

    def resample_from_infostate(self, player_id: int, sampler: Callable[[], float]) -> "SpielState":
        """A copy with all that the seat can't see dealt anew. No moves lead to it, so its history is empty."""
        state = SpielState(self.get_game())
        if self.table:
            state.begin(self.table.resample(player_id, int(sampler() * 2**53)))
            state._memories[player_id] = state._memories[player_id]._replace(text=self.recall(player_id))
        return state

    def _legal_actions(self, player: int) -> list[int]:
        return self.table.legal_actions() if self.table else []

    def _apply_action(self, action: int) -> None:
        if self.table:
            self.table.apply(action)
            return
        self._seed.append(integer(action, "a byte of the seed", 0, len(_BYTE) - 1))
        if len(self._seed) == SEED_BYTES:
            game = self.get_game()
            self.begin(State.deal(game.spec, game.options, int.from_bytes(self._seed, "little")))

    def _action_to_string(self, player: int, action: int) -> str:
        return (
            f"byte {action}"
            if player == pyspiel.PlayerId.CHANCE
            else str(self.get_game().spec.actions[action])
        )


class _Observer:
    def __init__(self, spec: GameSpec, recalls: bool) -> None:
        self._recalls = recalls
        self.tensor = None if recalls else np.zeros(spec.layout.size, np.float32)
        self.dict = {} if recalls else {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        if self.tensor is not None:
            self.tensor[:] = state.table.observation(player) if state.table else 0

    def string_from(self, state: SpielState, player: int) -> str:
        return state.table.describe(player) if state.table and not self._recalls else state.recall(player)


def _parameters(spec: GameSpec) -> dict[str, Any]:
    """The options, with defaults of the four types that OpenSpiel has. A list or a mapping is written as text."""
    parameters = {}
    for name, field in spec.options.model_fields.items():
        default = field.default if isinstance(field.default, int | float | str) else ""
        parameters["players" if name == "num_players" else name] = (
            _LEFT_OUT if field.default is None and takes_a_number(field.annotation) else default
        )
    return parameters


def _options(spec: GameSpec, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The options that `parameters` spell. Commas part those, so `+` joins items: `deck=bishop:0+winter:1`."""
    defaults, options = _parameters(spec), {}
    for key, value in parameters.items():
        if value == defaults.get(key) and value in ("", _LEFT_OUT):
            continue
        name = "num_players" if key == "players" else key
        annotation = getattr(spec.options.model_fields.get(name), "annotation", None)
        if get_origin(annotation) is dict:
            value = dict(item.partition(":")[::2] for item in value.split("+"))
        options[name] = value.split("+") if takes_a_list(annotation) else value
    return options
