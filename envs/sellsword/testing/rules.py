"""Checks for the slips that compiled rules would hide, or crash on."""

import inspect
from typing import Any, get_origin, get_type_hints

import numpy as np

from sellsword.agents.scripted import HeuristicAgent, RandomAgent
from sellsword.engine.batch import Batch
from sellsword.kernel.bits import listed
from sellsword.kernel.record import is_taken
from sellsword.kernel.table import all_seats, is_over, withdraw_offers
from sellsword.testing.blame import Line, at
from sellsword.testing.guards import guarded
from sellsword.testing.trial import NOISE, ContractError, Trial, expect

_KERNELS_FIELDS = ("rng", "variant", "steps", "status", "offered", "offers", "is_offered")
_MOVES_PER_GAME = 100  # A short game is played more often, to reach its rarer lines.
_MOST_FORCED_MOVES = 10_000
_TABLES, _MOST_STEPS = 1024, 10_000  # In search of a win for each seat.


def check_declarations(trial: Trial) -> None:
    actions = trial.spec.actions
    expect(len(set(actions)) == len(actions), f"two actions are called {max(actions, key=actions.count)!r}")
    for name in trial.spec.secrets:
        expect(name in actions, f"the secret {name!r} is no action")
    table = trial.spec.table
    for name, kind in get_type_hints(table).items():
        if name in inspect.get_annotations(table):
            expect(
                name not in _KERNELS_FIELDS and not is_taken(name),
                f"rename the field {name!r}: that name is taken",
            )
            expect(
                not get_origin(kind) or hasattr(table, name),
                f"the field {name!r} needs a size, as from numbers",
            )


def check_rules_in_plain_python(trial: Trial) -> None:
    """This comes before any compiled code, which would write where a wrong index points, or never return."""
    games = moves = 0
    with np.errstate(all="ignore"):
        while games < len(trial.seeds) or moves < _MOVES_PER_GAME * len(trial.seeds):
            games, moves = games + 1, moves + _play(trial)


def _play(trial: Trial) -> int:
    """Play a game as `engine.flow` does, and return the number of its moves, or 1 if it has none."""
    spec, rng = trial.spec, trial.rng
    tables = spec.blank(spec.parse_options(trial.options))
    tables["rng"] = rng.integers(2**63)
    table, moves, forced = guarded(tables, trial.written), 0, 0
    spec.set_up(table)
    while not is_over(table) and table.steps < table.max_steps:
        if not 0 <= table.seat < table.num_players:
            raise _fault(trial, "seat", f"seat {table.seat} is to act, and isn't at the table")
        withdraw_offers(table)
        table.always_ask = False
        spec.offer_actions(table)
        legal = table.offers[: table.offered].tolist()
        expect(legal, f"offer_actions gives seat {table.seat} no legal action. Should the game have ended?")
        if len(set(legal)) < len(legal):
            raise _fault(trial, "is_offered", f"an action is offered twice, among {legal}")
        action = legal[rng.integers(len(legal))]
        forced = forced + 1 if len(legal) == 1 and not table.always_ask else 0
        expect(forced < _MOST_FORCED_MOVES, f"offer_actions offers only {spec.actions[action]!r}, for ever")
        if not forced:
            _look(trial, tables)
            if spec.heuristic and rng.random() > NOISE:
                action = spec.heuristic(guarded(tables.copy(), {}))
                expect(action in legal, f"the heuristic chose the illegal action {action}")
        spec.apply(table, action)
        table.steps, moves = table.steps + (not forced), moves + 1
    _look(trial, tables)
    if table.winners & ~all_seats(table):
        raise _fault(
            trial, "winners", f"the winners, {table.winners:#b}, have a seat that isn't at the table"
        )
    if spec.cooperative and table.winners not in (0, all_seats(table)):
        raise _fault(trial, "winners", f"a team wins together, and the winners are {listed(table.winners)}")
    return max(moves, 1)


def _look(trial: Trial, tables: Any) -> None:
    """Run the rules that don't play, for one seat and on a copy of the table."""
    spec = trial.spec
    written: dict[str, Line] = {}
    table, observations = guarded(tables.copy(), {}), np.zeros(1, spec.layout.dtype)
    seat = int(trial.rng.integers(table.num_players))
    spec.observe(table, seat, guarded(observations, written))
    for name, values in spec.layout.split(observations["vector"][0]).items():
        if (wrong := values[~((values >= 0) & (values <= 1))]).size:
            raise ContractError(f"the piece {name} leaves [0, 1], with {wrong[0]:g}{at(written.get(name))}")
    for measure in filter(None, (spec.progress, spec.stage)):
        measure(table)
    spec.resample(table, seat)


def check_every_seat_can_win(trial: Trial) -> None:
    """Play until each rival has won, or a team's game has ended. A draw among all seats is no win."""
    spec, seats = trial.spec, trial.options["num_players"]
    batch = Batch(spec, _TABLES, trial.seeds[0], **trial.options)
    agents = [RandomAgent(), *([HeuristicAgent()] if spec.heuristic else [])]
    shares = np.linspace(0, 1, _TABLES)  # Of the moves that the heuristic makes, by table.
    has_won, ended = np.full(seats, spec.cooperative), 0
    for _ in range(_MOST_STEPS):
        actions = [agent.act_batch(batch.turns(), trial.rng) for agent in agents]
        batch.step(np.where(trial.rng.random(_TABLES) < shares, actions[-1], actions[0]))
        rewards = batch.rewards[batch.terminated, :seats]
        if not spec.cooperative and (abs(rewards.sum(axis=1)) > 1e-5).any():
            raise _fault(trial, "winners", "a winner isn't at the table")
        has_won, ended = has_won | (rewards > 0).any(axis=0), ended + len(rewards)
        is_cut_short = "max_steps" in trial.options and batch.truncated.any()  # At the caller's wish.
        if (has_won.all() and ended) or is_cut_short:
            return
    advice = "If only skilful play gets there, give the game a heuristic that does"
    expect(ended, f"no game ends before max_steps: call finish. {advice}")
    fault = (
        f"seat {has_won.argmin()} wins none of {ended:,} games. finish takes a bit for each winner. {advice}"
    )
    raise _fault(trial, "winners", fault)


def _fault(trial: Trial, field: str, fault: str) -> ContractError:
    return ContractError(fault + at(trial.written.get(field)))
