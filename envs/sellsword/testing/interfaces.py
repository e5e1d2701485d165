"""Checks that every interface shows the same game."""

import contextlib
import copy
import io
import pickle
import warnings
from typing import Any

import numpy as np
from gymnasium.utils.env_checker import check_env

from sellsword.adapters.aec import TableEnv
from sellsword.adapters.parallel import ParallelTableEnv
from sellsword.adapters.single import SeatEnv
from sellsword.adapters.vector import SeatVectorEnv
from sellsword.engine.batch import Batch
from sellsword.testing.trial import Trial, appearance, expect


def check_batch(trial: Trial) -> None:
    """Each game is played at many tables, so that two threads have work."""
    copies = 256 // len(trial.seeds) + 1
    batch = Batch(trial.spec, copies * len(trial.seeds), threads=2, **trial.options)
    batch.reset([*trial.seeds] * copies)
    games = [trial.games[seed] for seed in trial.seeds]
    actions = [trial.actions(seed) for seed in trial.seeds]
    last_copies = range(len(batch) - len(games), len(batch))
    for step in range(max(map(len, actions))):
        playing = [step < len(own) for own in actions]
        for table, moments in zip(last_copies, games, strict=True):
            if step < len(moments) - 1:
                state, seat = moments[step], int(batch.seats[table])
                shown = batch.observations[table], batch.masks[table]
                same = seat == state.current_seat and all(
                    map(np.array_equal, shown, state.observation_and_mask(seat))
                )
                expect(same, "a batch differs from a single game", state)
        batch.step(
            np.tile([own[min(step, len(own) - 1)] for own in actions], copies), np.tile(playing, copies)
        )
        for table, moments in zip(last_copies, games, strict=True):
            ends, final = step == len(moments) - 2, moments[-1]
            paid = batch.rewards[table, : final.num_players]
            expect(
                np.allclose(paid, np.multiply(final.returns, ends)),
                "a batch's rewards are not the returns",
                final,
            )
            flags = batch.terminated[table], batch.truncated[table]
            expect(
                flags == (ends and not final.is_truncated, ends and final.is_truncated), "wrong ending", final
            )
            expect(
                not ends or appearance(batch.final_game(table)) == appearance(final),
                "wrong final game",
                final,
            )


def check_aec(trial: Trial) -> None:
    env = TableEnv(trial.spec, **trial.options)
    for seed, moments in trial.games.items():
        env.reset(seed=seed)
        actions, earned, kept = iter(trial.actions(seed)), dict.fromkeys(env.agents, 0.0), []
        while env.agents:
            if env.game.steps == len(moments) // 2:
                env = pickle.loads(pickle.dumps(copy.deepcopy(env)))
            observation, reward, terminated, truncated, info = env.last()
            earned[env.agent_selection] += reward
            expect(all(isinstance(value, int | float) for value in info.values()), "infos must be numeric")
            kept.append(observation["observation"])
            env.step(None if terminated or truncated else next(actions))
        final = moments[-1]
        expect(list(earned.values()) == final.returns, "AEC rewards do not add up to the returns", final)
        for observation, state in zip(kept, moments[:-1], strict=False):
            same = np.array_equal(observation, state.observation(state.current_seat or 0))
            expect(same, "an AEC observation is wrong, or was changed later", state)


def check_gymnasium(trial: Trial) -> None:
    env = SeatEnv(trial.spec, **_among_random_agents(trial))
    for seed in trial.seeds:
        observation, info = env.reset(seed=seed)
        earned, over = 0.0, False
        while not over:
            earlier, copied = observation, observation.copy()
            expect(np.array_equal(info["action_mask"], env.action_masks()), "the two masks differ", env.game)
            action = trial.rng.choice(np.flatnonzero(info["action_mask"]))
            observation, reward, terminated, truncated, info = env.step(action)
            earned, over = earned + reward, terminated or truncated
            expect(np.array_equal(earlier, copied), "an observation was changed later", env.game)
        expect(
            earned == env.game.returns[env.seat], "Gymnasium rewards do not add up to the return", env.game
        )
        expect(info["action_mask"].any(), "the terminal mask is all zero", env.game)


def check_forfeits(trial: Trial) -> None:
    env = SeatEnv(trial.spec, **_among_random_agents(trial))
    worst = 0.0 if trial.spec.cooperative else -1 / (trial.options["num_players"] - 1)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        for seed in trial.seeds:
            mask = env.reset(seed=seed)[1]["action_mask"]
            if not mask.all():
                _, reward, terminated, _, info = env.step(mask.argmin())
                expect(
                    terminated and info["illegal_action"] and reward == worst,
                    "a forfeit must be the worst loss",
                )
    expect(len(warned) <= 1, "a forfeit must warn only once")


def check_vector(trial: Trial) -> None:
    """Next-step autoreset: the step after a game's end pays nothing, and no masked action is ever refused."""
    envs = SeatVectorEnv(trial.spec, 16, on_illegal="raise", **_among_random_agents(trial))
    infos, ended = envs.reset(seed=trial.seeds[0])[1], np.zeros(16, np.bool_)
    for _ in range(100):
        masks = infos["action_mask"]
        expect(masks.dtype == np.int8 and masks.any(axis=1).all(), "a vector mask is empty, or not int8")
        _, rewards, terminated, truncated, infos = envs.step(
            (masks * (1 + trial.rng.random(masks.shape))).argmax(1)
        )
        was_reset, ended = ended, terminated | truncated
        expect(
            not (ended & was_reset).any() and not rewards[~terminated].any(),
            "a reset made a false transition",
        )


def check_with_the_frameworks_own_tests(trial: Trial) -> None:
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")  # They warn of any masked observation, and play illegal actions.
        from pettingzoo.test import (  # Slow to import.
            api_test,
            parallel_api_test,
            parallel_seed_test,
            seed_test,
        )

        api_test(TableEnv(trial.spec, **trial.options), num_cycles=50)
        seed_test(lambda: TableEnv(trial.spec, **trial.options), num_cycles=20)
        parallel_api_test(ParallelTableEnv(trial.spec, **trial.options), num_cycles=50)
        parallel_seed_test(lambda: ParallelTableEnv(trial.spec, **trial.options), num_cycles=20)
        check_env(SeatEnv(trial.spec, **_among_random_agents(trial)), skip_render_check=True)


def _among_random_agents(trial: Trial) -> dict[str, Any]:
    return {trial.spec.others: "random", **trial.options}
