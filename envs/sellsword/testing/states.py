"""Checks on a game's rules, through `State`."""

import copy
import json
import pickle
from typing import Any

import numpy as np

from sellsword.agents.networks.agent import NetworkAgent
from sellsword.agents.scripted import HeuristicAgent
from sellsword.agents.search.lookahead import ReadingLookaheadAgent
from sellsword.agents.search.monte_carlo import SearchAgent
from sellsword.engine.starts import from_position, from_record, new_game
from sellsword.engine.state import IllegalActionError, State, Turn
from sellsword.kernel.spec import GameSpec
from sellsword.support.arrays import Array
from sellsword.testing.trial import Trial, appearance, expect


def check_masks_and_observations(trial: Trial) -> None:
    for state, _ in trial.moments():
        legal = state.legal_actions()
        expect(len(set(legal)) == len(legal), "an action is offered twice", state)
        for seat in range(state.num_players):
            observation, mask = state.observation_and_mask(seat)
            expect(((observation >= 0) & (observation <= 1)).all(), "an observation leaves [0, 1]", state)
            if tokens := state.spec.seat_tokens:
                present = state.spec.layout.split(observation)[tokens.present]
                exist = np.arange(len(present)) < state.num_players
                expect(
                    (present == exist).all(),
                    f"{tokens.present} must be 1 just for the seats that exist",
                    state,
                )
            expected = legal if seat == state.current_seat else []
            expect(
                mask.dtype == np.int8 and np.flatnonzero(mask).tolist() == expected, "a mask is wrong", state
            )


def check_nothing_hidden_leaks(trial: Trial) -> None:
    for number, (state, _) in enumerate(trial.moments()):
        for seat in range(state.num_players):
            other = state.resample(seat, seed=number)
            truth, sample = _senses(state, seat), _senses(other, seat)
            for name in truth:
                fault = f"hidden cards leak to seat {seat}: {name} changes with resample"
                expect(truth[name] == sample[name], fault, state)
    for number, (state, _) in enumerate(trial.moments(per_game=8)):
        for seat in {number % state.num_players, state.current_seat or 0}:
            truth, sample = _is_shown(state, seat), _is_shown(state.resample(seat, seed=number), seat)
            for name in truth:
                expect(
                    truth[name] == sample[name], f"hidden cards leak into the {name} of seat {seat}", state
                )


def _senses(state: State, seat: int) -> dict[str, Any]:
    observation, mask = state.observation_and_mask(seat)
    pieces = state.spec.layout.slices.items()
    senses: dict[str, Any] = {f"observe's piece {name}": observation[part].tobytes() for name, part in pieces}
    senses["what offer_actions offers"] = mask.tobytes()
    if state.spec.heuristic and seat == state.current_seat:
        # In a batch the built-in agents read the true table, so they are shown it here too.
        senses["the heuristic's move"] = HeuristicAgent().act(Turn(state, seat))
    return senses


def _is_shown(state: State, seat: int) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "view": json.dumps(state.view(seat)),
        "text": state.describe(seat),
        "history": state.turn(seat).history,
        "prompt": state.turn(seat).describe(),
    }
    if state.spec.draw:
        shown["picture"] = state.canvas(seat).layers()
    if seat == state.current_seat:
        shown["search"] = SearchAgent(playouts=4).act(Turn(state, seat), np.random.default_rng(0))
        shown["lookahead"] = _looks_ahead(Turn(state, seat))
    return shown


class _Onlooker(NetworkAgent):
    """A network without preferences, which keeps all that it is shown."""

    history = 4

    def __init__(self, spec: GameSpec) -> None:
        super().__init__(spec, "onlooker")
        self.shown: list[bytes] = []

    def forward(self, observations: Array, history: Array | None = None) -> tuple[Array, Array]:
        self.shown += [observations.tobytes(), np.asarray(history).tobytes()]
        return np.zeros((len(observations), len(self.spec.actions))), observations.mean(axis=1)


def _looks_ahead(turn: Turn) -> tuple[int, list[bytes]]:
    """The action, and every position that was imagined on the way to it."""
    network = _Onlooker(turn.spec)
    budget = 400 if turn.spec.rewind else 60  # With less, it would seldom take moves back.
    return ReadingLookaheadAgent(network, budget).act(turn, np.random.default_rng(0)), network.shown


def check_resampling_forgets_the_truth(trial: Trial) -> None:
    """A resampled game, its future draws included, depends on the seat's view and the seed alone."""
    for number, (state, _) in enumerate(trial.moments(per_game=4)):
        seat = number % state.num_players
        one, other = state.resample(seat, seed=1), state.resample(seat, seed=2).resample(seat, seed=1)
        while appearance(one) == appearance(other) and not one.is_over and one.steps < state.steps + 30:
            action = int(trial.rng.choice(one.legal_actions()))
            one.apply(action)
            other.apply(action)
        expect(appearance(one) == appearance(other), "resample depends on the hidden cards", state)
    # In a small game two deals often look alike to a seat, which catches a resample that does nothing.
    samples: dict[str, object] = {}
    for seed in range(30):
        deal = new_game(trial.spec, seed, **trial.options)
        sample = appearance(deal.resample(0, seed=1))
        expect(
            samples.setdefault(json.dumps(deal.view(0)), sample) == sample,
            "resample keeps hidden cards",
            deal,
        )


def check_illegal_actions_change_nothing(trial: Trial) -> None:
    for moment, _ in trial.moments(per_game=2):
        state = moment.clone()
        illegal = set(range(len(trial.spec.actions))) - set(state.legal_actions())
        for action in () if state.is_over else illegal:
            try:
                state.apply(action)
            except IllegalActionError as error:
                expect(state.action_name(action) in str(error), "the error does not name the action", state)
        expect(appearance(state) == appearance(moment), "an illegal action changed the game", state)


def check_copies_play_on_alike(trial: Trial) -> None:
    for state, later in trial.moments(per_game=2):
        before = appearance(state)
        for twin in (state.clone(), copy.deepcopy(state), pickle.loads(pickle.dumps(state))):
            _expect_same_future(twin, state, later, "a copy")
        expect(appearance(state) == before, "playing a copy changed the original", state)


def check_positions_and_records(trial: Trial) -> None:
    for state, later in trial.moments(per_game=4):
        _expect_same_future(from_record(json.loads(json.dumps(state.record()))), state, later, "a record")
        if trial.spec.position:
            restored = from_position(json.loads(json.dumps(state.position())))
            _expect_same_future(restored, state, later, "a position")


def _expect_same_future(twin: State, state: State, later: list[State], what: str) -> None:
    expect(appearance(twin) == appearance(state), f"{what} differs from its game", state)
    for move in later[-1].history[state.steps :] if later else ():
        expect(
            twin.spec.action_number(move.action) in twin.legal_actions(),
            f"{what} plays on differently",
            state,
        )
        twin.apply(move.action)
    expect(appearance(twin) == appearance([state, *later][-1]), f"{what} ends differently", state)


def check_truncation_pays_nothing(trial: Trial) -> None:
    for seed, moments in trial.games.items():
        if len(moments) > 2:
            cap = len(moments) // 2
            state = new_game(trial.spec, seed, **{**trial.options, "max_steps": cap})
            for action in trial.actions(seed)[:cap]:
                state.apply(action)
            expect(
                state.is_truncated and not any(state.returns),
                "max_steps must truncate, and pay nothing",
                state,
            )
