"""A program written against this release. It never changes.

`python program.py PART` prints that part's seeded output as JSON. Run it in a copy of this folder.
"""

import contextlib
import copy
import hashlib
import importlib
import inspect
import io
import json
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo

import sellsword
import sellsword_training
from sellsword_training.cli import main
from sellsword_training.evaluation.results import read_result

IDS = {"condottiere": "sellsword/Condottiere-v0", "samurai_spirit": "sellsword/SamuraiSpirit-v0"}
OTHERS = {"condottiere": "opponents", "samurai_spirit": "teammates"}
AGENTS = ["random", "heuristic-v0", "search-v0:12", "ppo-v0"]
TINY = {"total_steps": 512, "tables": 8, "rollout_steps": 8, "minibatch": 32, "trunk": [4], "threads": 1}
TINY |= {"eval_games": 0, "final_eval_games": 4, "snapshot_every": 256}


def digest(*arrays):
    return hashlib.sha256(b"".join(np.asarray(one, np.float32).tobytes() for one in arrays)).hexdigest()[:12]


def random_legal(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def any_legal(observations, masks, rng):
    return random_legal(masks, rng)


class Counter:
    """An agent with a memory, which uses all of its turn."""

    def reset(self):
        self.turns = 0

    def act(self, turn, rng):
        self.turns += 1
        known = len(turn.history) + turn.seat + turn.view()["seat"] + int(turn.observation.argmax())
        known += turn.sample_state(0).steps + int(turn.mask.sum()) + int(rng.integers(3))
        return turn.action_name(turn.legal_actions()[(known + self.turns) % len(turn.legal_actions())])


def command(words, typed=""):
    sys.stdin = io.StringIO(typed)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(words.split()) == 0, words
    return printed.getvalue()


def figures(result):
    """Without what differs from one machine or release to the next."""

    def kept(pairs):
        return {key: value for key, value in pairs if key not in ("format", "sellsword", "seconds")}

    return json.loads(result if isinstance(result, str) else result.model_dump_json(), object_pairs_hook=kept)


def table(game):
    return {key: value for key, value in game.position().items() if key != "format"}


def names():
    """Each public name, with the place and the default of each of its arguments."""

    def arguments(function):
        listed = enumerate(inspect.signature(function).parameters.values())
        return {
            one.name: [
                place if one.kind == one.POSITIONAL_OR_KEYWORD else one.kind.name,
                default(one.default),
            ]
            for place, one in listed
            if one.kind != one.VAR_KEYWORD
        }

    def default(value):
        return repr(value) if isinstance(value, int | float | str | None) else ""

    def described(value):
        if inspect.isfunction(value):
            return arguments(value)
        bases = [base for base in getattr(value, "__mro__", ()) if base.__module__.startswith("sellsword")]
        return {
            name: described(member)
            for base in reversed(bases)
            for name, member in vars(base).items()
            if not name.startswith(("_", "model_")) or (name == "__init__" and member.__module__ != "typing")
        }

    found = {}
    for name in ("sellsword", "sellsword.kernel", "sellsword.testing", "sellsword_training"):
        module = importlib.import_module(name)
        found[name] = {public: described(getattr(module, public)) for public in module.__all__}
    for name in (
        "sellsword.kernel.canvas",
        "sellsword.kernel.piles",
        "sellsword_training.evaluation.results",
    ):
        own = vars(importlib.import_module(name)).items()
        found[name] = {
            public: described(value)
            for public, value in own
            if public[0] != "_" and (getattr(value, "__module__", "") == name or public.isupper())
        }
    return found


def flags():
    commands = ["train", "eval", "tournament", "exploit", "suite", "report", "play", "replay", "import-sb3"]
    helps = {name: command(f"{name} --help").partition("Options:")[2] for name in [*commands, "list"]}
    starts = {
        name: [line[:28] for line in text.splitlines() if line[:3] == "  -"] for name, text in helps.items()
    }
    return {
        name: {word.strip(","): True for word in " ".join(lines).split() if word.startswith("--")}
        for name, lines in starts.items()
    }


def states():
    found = {}
    for name in IDS:
        game, rng = (
            sellsword.new_game(name, seed=1, num_players=3, rules="rulebook"),
            np.random.default_rng(0),
        )
        for _ in range(6):
            game.apply(game.action_name(rng.choice(game.legal_actions())))
        twins = [game.clone(), copy.deepcopy(game), pickle.loads(pickle.dumps(game))]
        twins += [sellsword.from_position(game.position()), sellsword.from_record(game.record())]
        assert all(twin.position() == game.position() for twin in twins)
        try:
            game.apply(int(game.turn().mask.argmin()))
        except sellsword.IllegalActionError as error:
            refused = [isinstance(error, kind) for kind in (sellsword.InputError, ValueError)]
        found[name] = {
            "now": [game.current_seat, game.is_over, game.returns, game.result, game.history, refused],
            "position": table(game),
            "resampled": table(game.resample(0, 5)),
            "view": game.view(1),
            "text": game.describe(1),
            "pieces": {key: digest(one) for key, one in game.spec.layout.split(game.observation(2)).items()},
            "picture": game.picture(seat=0, all_hands=True).shape,
        }

        batch = sellsword.Batch(name, 6, seed=2, threads=2, num_players=[2, 4] * 3)
        batch.reset([1, 2, 3, 4, 5, 6], where=np.arange(6) < 3)
        steps, endings = [], []
        for step in range(150):
            actions = random_legal(batch.masks, rng)
            assert batch.are_legal(actions).all()
            batch.step(actions, where=np.arange(6) != step % 7)
            steps.append(digest(batch.observations, batch.masks, batch.seats, batch.rewards, batch.truncated))
            endings += [batch.final_game(ended).result for ended in np.flatnonzero(batch.terminated)]
        found[f"{name} batch"] = {
            "steps": steps[::10],
            "endings": endings[:4],
            "seeds": batch.seeds.tolist(),
            "others": digest(batch.observations_of([1] * 6, where=np.arange(6) > 1)),
            "game": table(batch.game(1)),
        }
    return found


def agents():
    found = {}
    for name in IDS:
        for form in [*AGENTS, "search-v0:300", "greedy ppo-v0"]:
            agent = sellsword.load_agent(form.split()[-1], game=name, greedy=" " in form)
            game, rng = (
                sellsword.new_game(name, seed=3, num_players=3, max_steps=120),
                np.random.default_rng(4),
            )
            opening = agent.probabilities(game.turn())
            while not game.is_over:
                game.apply(agent.act(game.turn(), rng))
            moves = ", ".join(move.action for move in game.history)
            found[f"{name} {form}"] = {"opening": opening, "moves": moves, "result": game.result}
    return found


def episodes(env, count):
    rng, found = np.random.default_rng(0), []
    for seed in [7, *[None] * (count - 1)]:
        observation, info = env.reset(seed=seed)
        seen, seat, over = [observation], info["seat"], False
        while not over:
            assert np.array_equal(env.unwrapped.action_masks(), info["action_mask"])
            observation, reward, terminated, truncated, info = env.step(
                random_legal(info["action_mask"], rng)
            )
            seen += [observation, info["action_mask"], info["seat"], info["illegal_action"]]
            over = terminated or truncated
        record = env.unwrapped.game.record()
        found.append([seat, record["seed"], len(record["actions"]), reward, truncated, digest(*seen)])
    return found


def vector_steps(envs, seed, steps):
    rng, found = np.random.default_rng(0), []
    observations, infos = envs.reset(seed=seed)
    for _ in range(steps):
        assert np.array_equal(envs.call("action_masks"), infos["action_mask"])
        observations, *outcome, infos = envs.step(random_legal(infos["action_mask"], rng))
        finals = [final for final in infos.get("final_obs", ()) if final is not None]
        found.append(digest(observations, *outcome, infos["seat"], infos["illegal_action"], *finals))
    return found[9::10]


def environments():
    found = {}
    for name, gymnasium_id in IDS.items():
        for env in (sellsword.env(name, num_players=3), pettingzoo.make("aec", f"sellsword/{name}-v0")):
            seen = []
            for seed in (5, None):
                env.reset(seed=seed)
                for player in env.agent_iter():
                    observation, reward, terminated, truncated, _ = env.last()
                    seen += [observation["observation"], observation["action_mask"], reward, env.state()]
                    env.action_space(player).seed(len(seen))
                    env.step(None if terminated or truncated else env.action_space(player).sample())
            found[f"{name} {env.possible_agents}"] = [digest(*seen), env.unwrapped.game.result]

        mixed = ["ppo-v0", "random", "heuristic-v0"]
        forms = {agent: agent for agent in AGENTS} | {"default": None, "mixed": mixed}
        forms |= {"function": any_legal, "memory": Counter(), "all kinds": [Counter, "ppo-v0", any_legal]}
        for label, others in forms.items():
            arguments = {OTHERS[name]: others, "max_steps": 60 if label[0] in "ams" else 2000}
            found[f"{name} plain {label}"] = episodes(gymnasium.make(gymnasium_id, **arguments), 3)
            for mode in ("next-step", "same-step"):
                envs = gymnasium.make_vec(gymnasium_id, 5, autoreset_mode=mode, threads=1, **arguments)
                found[f"{name} {mode} {label}"] = vector_steps(envs, 8, 60)
        envs = gymnasium.make_vec(gymnasium_id, 300, **{OTHERS[name]: mixed})
        found[f"{name} many tables"] = vector_steps(envs, 9, 20)

        fixed = {OTHERS[name]: "heuristic-v0", "seat": 1, "num_players": 2}
        found[f"{name} listed seeds"] = vector_steps(
            gymnasium.make_vec(gymnasium_id, 3, **fixed), [4, 5, 6], 90
        )
        env = gymnasium.make(gymnasium_id, render_mode="ansi", render_all_hands=True, **fixed)
        illegal = env.reset(seed=0)[1]["action_mask"].argmin()
        found[f"{name} forfeit"] = [env.render(), *env.step(illegal)[1:4]]
    return found


def stored_specs():
    """Gymnasium's specs, as Minari and others store them, and PettingZoo's entry point."""
    found = {}
    for name in IDS:
        spec = gymnasium.envs.registration.EnvSpec.from_json(Path(f"files/{name}-spec.json").read_text())
        found[name] = [episodes(gymnasium.make(spec), 1), vector_steps(gymnasium.make_vec(spec, 2), 0, 10)]
        env = importlib.import_module("sellsword.adapters.aec").TableEnv(**spec.kwargs)
        env.reset(seed=0)
        found[name].append(table(env.game))
    return found


def evaluation():
    found = {}
    for name in IDS:
        role = "against" if name == "condottiere" else "teammates"
        for label, agent in {"ppo": "ppo-v0", "function": any_legal, "memory": Counter}.items():
            others = {role: ["heuristic-v0", "random"]}
            result = sellsword_training.evaluate(name, agent, **others, games=30, seed=1, num_players=3)
            found[f"{name} {label}"] = [result.win_rate, result.win_rate_ci, result.par, result.rows[:6]]
        found[f"{name} search"] = figures(
            sellsword_training.evaluate(name, "search-v0:8", games=8, threads=2)
        )
        words = f"eval {name} ppo-v0 --players 2 --games 40 --seed 2 --option rules=rulebook --greedy --json"
        found[f"{name} eval"] = figures(command(f"{words} --threads 1 --csv {name}.csv --records {name}"))
        found[f"{name} rows"] = Path(f"{name}.csv").read_text().splitlines()[:3]
        found[f"{name} records"] = sorted(file.name for file in Path(name).iterdir())[:3]
        played = sellsword_training.tournament(name, ["heuristic-v0", "ppo-v0"], games=20, num_players=2)
        found[f"{name} tournament"] = figures(played)
        for rating in found[f"{name} tournament"]["ratings"]:  # To what an optimiser's tolerance allows.
            rating.update(
                rating=round(rating["rating"]), rating_ci=[round(end) for end in rating["rating_ci"]]
            )
    scores = sellsword_training.score_suite("random", "sellsword-v0")
    found["suite"] = {name: task.win_rate for name, task in scores.tasks.items()}
    return found


def training():
    from sb3_contrib import MaskablePPO

    found = {}
    for name in IDS:
        run = sellsword_training.train(f"{name}-quick", out=name, quiet=True, seed=1, **TINY)
        found[name] = [run.steps, str(run.checkpoint), len(run.evaluations), sellsword.load_agent(run).name]

        envs = sellsword_training.SB3VecEnv(name, num_envs=4, seed=3, **{OTHERS[name]: "ppo-v0"})
        seen, rng = [envs.reset()], np.random.default_rng(0)
        for _ in range(80):
            *outcome, infos = envs.step(random_legal(np.stack(envs.env_method("action_masks")), rng))
            seen += [*outcome, *(info.get("terminal_observation", 0) for info in infos)]
        found[f"{name} SB3"] = digest(*seen)
    MaskablePPO("MlpPolicy", envs, n_steps=16, policy_kwargs={"net_arch": [4]}).learn(64).save("model.zip")
    found["import"] = str(sellsword_training.import_sb3("model.zip"))
    found["sweep"] = list(
        sellsword_training.sweep("condottiere-quick", "sweep", quiet=True, seed=[1], **TINY)
    )
    small = {key: value for key, value in TINY.items() if key != "total_steps"}
    response = sellsword_training.exploit("condottiere", "random", 512, games=8, quiet=True, overrides=small)
    found["exploit"] = [response.steps, response.par, response.target.name]
    return found


def own_game():
    sellsword.testing.check_game("own_game.py:limit", games=2)
    game = sellsword.new_game("limit", 1, limit=9, mood="bold")
    for action in ("take", "rest", "take"):
        game.apply(action)
    typed = "help take\nhint\ntake\nquit\n"
    said = command("play own_game.py:limit --seed 1 --with heuristic --save limit.json", typed)
    command("replay limit.json --game own_game.py:limit --out limit.gif")
    return {
        "game": [game.describe(0), game.turn(0).history, game.turn(1).history, game.picture(0).shape],
        "narration": [line for line in said.splitlines() if ": from " in line],
        "episodes": episodes(gymnasium.make("sellsword/Limit-v0", teammates="search-v0:20"), 4),
        "evaluation": figures(sellsword_training.evaluate("limit", "heuristic-v0", games=50, num_players=3)),
    }


def stored_games():
    found = {}
    for file in sorted(Path("files").glob("*-position.json")):
        found[file.name] = table(sellsword.from_position(file))
    for file in sorted(Path("files").glob("*-record*.json")):
        found[file.name] = table(sellsword.from_record(file))
        sellsword_training.replay(file, f"{file.stem}.html")
    for name in IDS:
        command(f"play {name} --resume files/{name}-saved.json", "1\n1\nquit\n")
        found[f"{name} goes on"] = json.loads(Path(f"files/{name}-saved.json").read_text())["actions"]
    return found


def stored_results():
    files = sorted(Path("files").glob("*-result.json"))
    page = sellsword_training.report([*files, "files/sweep"], "report.html").read_text("utf-8")
    assert "<svg" in page
    return {file.name: figures(read_result(file)) for file in files}


def stored_runs():
    found = {}
    for name in IDS:
        for file in (f"files/{name}.safetensors", f"files/{name}-run"):
            agent, turn = sellsword.load_agent(file), sellsword.new_game(name, 0).turn()
            found[file] = [agent.probabilities(turn), agent.value(turn)]
    for folder in sorted(Path("files").glob("*-run")):
        before = (folder / "progress.csv").read_text().splitlines()
        steps = int(before[-1].split(",")[0]) + 192
        run = sellsword_training.train(folder, resume=True, quiet=True, total_steps=steps)
        after = (folder / "progress.csv").read_text().splitlines()
        assert (run.steps, len(after)) == (steps, len(before) + 3)
        assert [line.strip(",") for line in after[1 : len(before)]] == [
            line.strip(",") for line in before[1:]
        ]
        agent = sellsword.load_agent(run)
        turn = sellsword.new_game(agent.spec, 0).turn()
        found[folder.name] = [[line.split(",")[3:6] for line in after[-3:]], agent.probabilities(turn)]
    command("train files/sweep --resume --processes 1 --set total_steps=640")
    found["sweep"] = sorted(str(file) for file in Path("files/sweep").glob("*/snapshots/*"))
    found["recipe"] = sellsword_training.train("files/recipe.toml", "from-recipe", quiet=True).steps
    return found


PARTS = [names, flags, states, agents, environments, evaluation, training, own_game]
PARTS += [stored_specs, stored_games, stored_results, stored_runs]

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    print(json.dumps(parts[sys.argv[1]]() if sys.argv[1:] else list(parts)))
