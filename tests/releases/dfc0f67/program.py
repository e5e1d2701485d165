"""A program written against this release, with what is new since 1d9a1a1. It never changes.

`python program.py PART` prints that part's seeded output as JSON. Run it in a copy of this folder.
"""

import contextlib
import csv
import dataclasses
import functools
import hashlib
import inspect
import io
import json
import pkgutil
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import own_agents
import pettingzoo
from own_agents import Adviser, Shaky, Terse, first_legal, first_listed

import sellsword
import sellsword_training
from sellsword import Pool, TextAgent, load_agent, new_game
from sellsword_training import Collector, compare, evaluate, score_suite, tournament
from sellsword_training.cli import main
from sellsword_training.evaluation.results import read_result

IDS = {"condottiere": "sellsword/Condottiere-v0", "samurai_spirit": "sellsword/SamuraiSpirit-v0"}
OTHERS = {"condottiere": "opponents", "samurai_spirit": "teammates"}
DIALS = {
    "condottiere": {"hand_size": 7, "deck": {"bishop": 0, "mercenary 10": 4}, "bigger_kingdoms": True},
    "samurai_spirit": {"difficulty": "hard", "barricades": 12, "plunderers": 32},
}
SMALL = {"tables": 8, "rollout_steps": 8, "minibatch": 32, "threads": 1, "device": "cpu"}
TINY = {**SMALL, "total_steps": 128, "eval_games": 0, "final_eval_games": 2}
CHECKPOINT, POSITION = "files/condottiere.safetensors", "files/games/condottiere-position.json"
KEPT = {
    "built-in": "heuristic-v0",
    "checkpoint": CHECKPOINT,
    "onnx": "files/condottiere.onnx",
    "pool": f"pool:ppo-v1@2,random,{CHECKPOINT}",
    "lookahead": "ppo-v1+lookahead-v0:30",
    "code": "own_agents.py:shaky",
    "text": "own_agents.py:passer",
}

# Each name, with those of its arguments that the manual shows.
NAMES = {
    "sellsword:Batch.start_from": "",
    "sellsword:BatchAgent.act_batch": "turns rng",
    "sellsword:GameSpec": "draw_narrow narrate_report prompt rules_text guide",
    "sellsword:Pool": "agents weights",
    "sellsword:Pool.act": "turn rng",
    "sellsword:Pool.reset": "",
    "sellsword:TextAgent": "complete retries on_failure concurrency name transcript",
    "sellsword:TextAgent.messages": "turn",
    "sellsword:Turn.describe": "",
    "sellsword:Turn.last_moves": "length",
    "sellsword:Turns.history": "length",
    "sellsword:parallel_env": "game",
    "sellsword:register_open_spiel": "",
    "sellsword:rules_text": "game",
    "sellsword.kernel:Report": "",
    "sellsword.kernel:report": "event",
    "sellsword.kernel:small_numbers": "",
    "sellsword.kernel.canvas:Canvas.spot": "actions",
    "sellsword_training:Collector": "game tables seed opponents opponent_share pool_snapshots history as_team "
    "shaping stage_reward critic_sees teacher lean threads",
    "sellsword_training:Collector.add_snapshot": "agent",
    "sellsword_training:Collector.collect": "policy steps",
    "sellsword_training:Decisions.advantages": "gamma gae_lambda",
    "sellsword_training:Minibatch": "",
    "sellsword_training:SB3VecEnv.set_opponents": "agents indices",
    "sellsword_training:SelfPlayPPO": "config verbose",
    "sellsword_training:SelfPlayPPO.agent": "",
    "sellsword_training:SelfPlayPPO.learn": "total_timesteps callback log_interval",
    "sellsword_training:SelfPlayPPO.load": "path",
    "sellsword_training:SelfPlayPPO.loss": "minibatch",
    "sellsword_training:SelfPlayPPO.predict": "action_masks",
    "sellsword_training:SelfPlayPPO.record": "",
    "sellsword_training:SelfPlayPPO.save": "path",
    "sellsword_training:compare": "game a b against teammates games seed greedy threads records ray positions "
    "keep progress",
    "sellsword_training:evaluate": "positions keep progress",
    "sellsword_training:exploit": "warm",
    "sellsword_training:export": "agent out game",
    "sellsword_training:replay": "review",
    "sellsword_training:review": "record agent seats player budget seed progress game",
    "sellsword_training:score_suite": "keep progress",
    "sellsword_training:sweep": "callback",
    "sellsword_training:tournament": "keep progress",
    "sellsword_training:train": "callback",
}
FLAGS = {
    "compare": "against with players games seed option greedy threads ray csv records json positions keep quiet",
    "compile": "",
    "eval": "positions keep quiet",
    "exploit": "warm",
    "export": "game out",
    "play": "browser port no-open",
    "replay": "no-review",
    "review": "agent seat player budget seed game json",
    "suite": "keep quiet",
    "tournament": "keep quiet",
}


def digest(*arrays):
    return hashlib.sha256(b"".join(np.asarray(one, np.float32).tobytes() for one in arrays)).hexdigest()[:12]


def random_legal(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


def command(words, typed=""):
    sys.stdin = io.StringIO(typed)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(words.split()) == 0, words
    return printed.getvalue()


def without(data, *keys):
    """JSON or a result, less these keys and what differs from one machine or release to the next."""

    def kept(pairs):
        return {key: value for key, value in pairs if key not in ("format", "sellsword", "seconds", *keys)}

    return json.loads(data if isinstance(data, str) else data.model_dump_json(), object_pairs_hook=kept)


def fields(thing, names):
    return {name: getattr(thing, name) for name in names.split()}


def table(game):
    return {key: value for key, value in game.position().items() if key != "format"}


def games_of(result):
    columns = ([row[name] for row in result.rows] for name in ("deal", "win", "return", "steps"))
    return [result.agent.name, result.games, result.win_rate, digest(*columns)]


def usage_of(usage):
    return usage and fields(usage, "calls retries failures")


def moves_of(agent, game, most=120):
    rng = np.random.default_rng(4)
    while not game.is_over and game.steps < most:
        game.apply(agent.act(game.turn(), rng))
    return ", ".join(move.action for move in game.history)


def opinion(agent, name):
    game = new_game(name, 0, num_players=2)
    game.apply(game.legal_actions()[0])
    return [agent.probabilities(game.turn()), agent.value(game.turn())]


def log_of(folder):
    return list(csv.DictReader(Path(folder, "progress.csv").read_text().splitlines()))


def names():
    """The place and the default of each argument, and the commands' flags."""
    found = {}
    for name, shown in NAMES.items():
        value, found[name] = pkgutil.resolve_name(name), {}
        for argument in shown.split():
            parameters = inspect.signature(value).parameters
            one = parameters[argument]
            place = {"place": list(parameters).index(argument)} if one.kind != one.KEYWORD_ONLY else {}
            is_plain = isinstance(one.default, int | float | str | None)
            found[name][argument] = place | ({"default": repr(one.default)} if is_plain else {})
    for name, flags in FLAGS.items():
        offered = re.findall(r"--([\w-]+)", command(f"{name} --help"))
        found[name] = {flag: flag in offered for flag in flags.split()}
    listed = command("list")
    recipes = [f"{name}-{kind}" for name in IDS for kind in ("base", "reference", "explore", "ppo-v1")]
    found["recipes"] = {recipe: recipe in listed for recipe in recipes}
    from sellsword.games.condottiere import BORDERS, REGION_NAMES

    return found | {"regions": list(REGION_NAMES), "borders": list(BORDERS)}


def agents():
    found = {}
    for name in IDS:
        forms = ["ppo-v1", "greedy ppo-v1", "ppo-v1+lookahead-v0", "ppo-v0+lookahead-v0:1000"]
        forms += ["greedy ppo-v1+lookahead-v0:30", f"files/{name}.onnx+lookahead-v0:30"]
        for form in forms:
            agent = load_agent(form.split()[-1], game=name, greedy=" " in form)
            game = new_game(name, 3, num_players=3)
            found[f"{name} {form}"] = [agent.name, moves_of(agent, game, 20 if "+" in form else 120)]

        agent, batch = load_agent("ppo-v1", game=name), sellsword.Batch(name, 3, seed=0)
        logits, values = agent.logits(batch.observations), agent.values(batch.observations)
        found[f"{name} network"] = [opinion(agent, name), agent.history, logits.shape, values.tolist()]
        command(f"export ppo-v1 --game {name} --out {name}.onnx")
        assert np.allclose(load_agent(f"{name}.onnx").logits(batch.observations), logits, atol=1e-2)
        exported = sellsword_training.export(f"files/{name}.safetensors", "small.onnx")
        for file in (f"files/{name}.safetensors", f"files/{name}.onnx", exported):
            found[f"{name} {file}"] = opinion(load_agent(file), name)

        pool = load_agent(Pool(["ppo-v1", "random", first_legal], weights=[3, 2, 1]), game=name)
        pool.reset()
        found[f"{name} pool"] = moves_of(pool, new_game(name, 1, max_steps=30))
        role = "against" if name == "condottiere" else "teammates"
        line_ups = {"pool": "pool:ppo-v1@3,heuristic-v0,random", "lookahead": "ppo-v1+lookahead-v0:30"}
        line_ups |= {"onnx": f"files/{name}.onnx", "batch": Shaky(), "last moves": Adviser()}
        for label, agent in line_ups.items():
            result = evaluate(name, agent, **{role: Pool(["ppo-v1", first_legal])}, games=6, num_players=3)
            found[f"{name} evaluated {label}"] = games_of(result)
    foreign = load_agent(foreign_onnx(new_game("condottiere").spec), game="condottiere")
    found["foreign"] = [foreign.history, opinion(foreign, "condottiere")]
    return found | {"foreign games": games_of(evaluate("condottiere", "foreign.onnx", "random", games=8))}


def foreign_onnx(spec):
    """Another framework's policy, which has no metadata, and names and an order of its own."""
    import onnx

    size, actions = spec.layout.size, len(spec.actions)
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        policy (bool[n, {actions}] legal, int64[n, 2, 2] past, float[n, {size}] x)
            => (float[n, 1] worth, float[n, {actions}] scores) {{
            all = MatMul(x, w)
            zero = Constant <value = float {{0}}> ()
            scores = Where(legal, all, zero)
            moves = Cast <to = 1> (past)
            flat = Flatten(moves)
            worth = ReduceMean <axes = [1]> (flat)
        }}""")
    weights = (np.arange(size * actions, dtype=np.float32).reshape(size, actions) % 7 - 3) / 8
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    onnx.save(model, "foreign.onnx")
    return "foreign.onnx"


def episodes(env, count, **reset):
    rng, found = np.random.default_rng(0), []
    for seed in [7, *[None] * (count - 1)]:
        observation, info = env.reset(seed=seed, **reset)
        seen, over = [observation, info["seat"]], False
        while not over:
            observation, reward, terminated, truncated, info = env.step(
                random_legal(info["action_mask"], rng)
            )
            seen += [observation, info["action_mask"]]
            over = terminated or truncated
        found.append([reward, truncated, bool(info["is_success"]), digest(*seen)])
    return found


def vector_steps(envs, steps, **reset):
    rng, seen = np.random.default_rng(0), []
    observations, infos = envs.reset(**{"seed": 8, **reset})
    for _ in range(steps):
        observations, rewards, terminated, truncated, infos = envs.step(
            random_legal(infos["action_mask"], rng)
        )
        seen += [observations, rewards, terminated, truncated, infos["seat"]]
        if (ended := terminated | truncated).any() and envs.metadata["autoreset_mode"].name == "DISABLED":
            observations, infos = envs.reset(options={"reset_mask": ended})
    return digest(*seen)


def parallel_steps(env):
    rng, seen = np.random.default_rng(0), []
    observations, infos = env.reset(seed=5)
    while env.agents:
        holders = observations if isinstance(observations["player_0"], dict) else infos
        actions = {player: random_legal(holders[player]["action_mask"], rng) for player in env.agents}
        observations, *outcome, infos = env.step(actions)
        for player, own in observations.items():
            seen += [own["observation"], own["action_mask"]] if isinstance(own, dict) else [own]
            seen += [infos[player]["is_acting"], *(column[player] for column in outcome), env.state()]
    return [len(env.unwrapped.game.history), digest(*seen)]


def environments():
    found = {}
    for name, gymnasium_id in IDS.items():
        game = new_game(name, 0, num_players=3, max_steps=60, **DIALS[name])
        start = game.position()
        found[f"{name} dials"] = [table(game), moves_of(load_agent("heuristic-v0"), game)]
        found[f"{name} dials seen"] = [digest(game.observation(0)), game.turn(1).last_moves(4).tolist()]
        found[f"{name} options"] = [
            sorted(set(DIALS[name]) & set(one.record()["options"])) for one in (game, new_game(name, 0))
        ]
        batch = sellsword.Batch(name, 4, seed=1, num_players=3)
        batch.start_from({2: sellsword.from_position(start)})
        batch.set_options(**DIALS[name])
        for _ in range(200):
            batch.step(batch.masks.argmax(axis=1))
        found[f"{name} batch"] = digest(batch.observations, batch.seats)

        found[f"{name} parallel"] = [
            parallel_steps(pettingzoo.make("parallel", f"sellsword/{name}-v0", num_players=3)),
            parallel_steps(sellsword.parallel_env(name, mask_in="info", max_cycles=9, **DIALS[name])),
        ]
        env = sellsword.env(name, num_players=3, mask_in="info", max_cycles=4)
        env.reset(options={"position": start})
        for _ in env.agent_iter():
            observation, _, terminated, truncated, info = env.last()
            env.step(None if terminated or truncated else info["action_mask"].argmax())
        found[f"{name} aec"] = [len(env.unwrapped.game.history), truncated, digest(observation)]

        pool = Pool(["ppo-v1", "heuristic-v0", first_legal], weights=[3, 1, 1])
        forms = {"ppo-v1": "ppo-v1", "pools": [pool, "pool:random,ppo-v0@2"], "batch": Shaky()}
        forms |= {"onnx": f"files/{name}.onnx", "text": Terse(first_listed)}
        forms |= {"lookahead": ["random", "ppo-v1+lookahead-v0:30"]}
        for label, others in forms.items():
            arguments = {OTHERS[name]: others, "num_players": 3, "max_steps": 40}
            found[f"{name} {label}"] = [
                episodes(gymnasium.make(gymnasium_id, **arguments), 2),
                vector_steps(gymnasium.make_vec(gymnasium_id, 4, **arguments), 25),
            ]

        arguments = {OTHERS[name]: "random", "num_players": 3}
        env = gymnasium.make(gymnasium_id, **arguments)
        found[f"{name} position"] = episodes(env, 1, options={"position": start})
        env.unwrapped.set_opponents([pool, "ppo-v1"])
        found[f"{name} set_opponents"] = episodes(env, 2)
        found[f"{name} short"] = episodes(gymnasium.make(f"sellsword:{gymnasium_id}", max_episode_steps=3), 2)
        envs = gymnasium.make_vec(gymnasium_id, 4, autoreset_mode="disabled", max_steps=30, **arguments)
        found[f"{name} disabled"] = vector_steps(envs, 40, options={"position": [start, None] * 2})
        envs.call("set_opponents", "heuristic-v0")
        envs.unwrapped.set_opponents(pool, tables=[0, 1])
        envs.set_attr("label", list("abcd"))
        found[f"{name} some tables"] = [vector_steps(envs, 40, seed=[1, 2, 3, 4]), envs.get_attr("label")]
        found[f"{name} tables"] = [list(map(int, envs.get_attr("seat"))), table(envs.get_attr("game")[1])]

        spec = gymnasium.envs.registration.EnvSpec.from_json(Path(f"files/{name}-spec.json").read_text())
        found[f"{name} stored spec"] = [
            episodes(gymnasium.make(spec), 1),
            vector_steps(gymnasium.make_vec(spec, 2), 10),
        ]
    return found


def summary(decisions):
    exact = "observations masks tables seats actions advice done next_observations next_masks"
    found = {name: digest(column) for name, column in fields(decisions, exact).items()}
    rounded = fields(decisions, "log_probs values rewards next_values")
    rounded["advantages"] = decisions.advantages(gamma=0.99, gae_lambda=0.9)
    means = {name: float(column.mean()) for name, column in rounded.items()}
    return found | {name: None if np.isnan(mean) else mean for name, mean in means.items()}


def collection():
    shapes = {}

    def policy(observations, masks, history=None, secrets=None):
        shapes.update(history=np.shape(history)[1:], secrets=np.shape(secrets)[1:])
        return np.zeros(masks.shape) + np.arange(masks.shape[1]) % 3, masks.sum(axis=1) / 32

    found = {}
    rivals = {"opponents": ["snapshots", "ppo-v1"], "opponent_share": 0.5, "pool_snapshots": 2}
    team = {"as_team": True, "shaping": 2.0, "stage_reward": 0.5, "opponents": ["snapshots"]}
    for name, settings in {"condottiere": rivals, "samurai_spirit": team}.items():
        settings |= {"history": 3, "critic_sees": ["to_act"], "teacher": "heuristic-v0", "threads": 2}
        collector = Collector(name, tables=6, seed=0, num_players=[2, 3] * 3, **settings)
        for snapshot in ("random", first_legal, "heuristic-v0"):
            collector.add_snapshot(snapshot)
            decisions = collector.collect(policy, steps=60)
            others = digest(decisions.history, decisions.next_history, decisions.hidden)
            found[f"{name} {collector.steps}"] = [summary(decisions), others, len(decisions), collector.games]
            collector.is_taught = False
        found[f"{name} shapes"] = [dict(shapes), decisions.hidden.shape[1:], collector.spec.max_players]
        found[f"{name} types"] = [decisions.masks.dtype.name, decisions.done.dtype.name]
        lean = Collector(name, 4, 1, lean=True, max_steps=25)
        found[f"{name} lean"] = summary(lean.collect(lambda _, masks: (np.zeros(masks.shape), None), 40))
        for agent in ("ppo-v1", "random", "heuristic-v0", "pool:random,search-v0:8"):
            found[f"{name} {agent}"] = summary(Collector(name, 4, seed=2).collect(agent, steps=30))
    return found


def text_agents():
    found = {}
    for name in IDS:
        turn, agent = new_game(name, 0, **DIALS[name]).turn(), TextAgent(own_agents.always_pass)
        system, user = agent.messages(turn)
        rules = sellsword.rules_text(name, **DIALS[name])
        assert rules in system["content"] and rules != sellsword.rules_text(name)
        assert turn.describe() in user["content"]
        assert all(turn.action_name(action) in turn.describe() for action in turn.legal_actions())
        found[f"{name} prompt"] = [system["role"], user["role"], agent.name]

        def stubborn(messages):
            return "" if len(messages) == 1 else messages[0]["content"].splitlines()[-1]

        forms = {
            "label": Terse(first_listed, name="model"),
            "bare, at the second try": Terse(stubborn, concurrency=3),
            "failures": TextAgent(own_agents.always_pass, retries=1, on_failure="random"),
        }
        others = {"against" if name == "condottiere" else "teammates": Terse(first_listed)}
        for label, agent in forms.items():
            result = evaluate(name, agent, **others, games=4, num_players=2, max_steps=40)
            usages = map(usage_of, (result.usage, result.others_usage, agent.usage))
            row = [result.rows[0][column] for column in ("calls", "retries", "failures")]
            found[f"{name} {label}"] = [games_of(result), *usages, row]
    try:
        evaluate("condottiere", TextAgent(lambda messages: "", retries=0), games=1)
    except sellsword.InputError as error:
        found["raise"] = table(sellsword.from_record(error.record))

    file = Path("files/transcript.jsonl")
    before = file.read_text()
    agent = Terse(first_listed, name="model", transcript=file)
    evaluate("condottiere", agent, "random", games=2, num_players=2, max_steps=4)
    assert file.read_text().startswith(before)
    found["transcript"] = [
        {**without(line), "messages": [message["role"] for message in json.loads(line)["messages"]]}
        for line in file.read_text().splitlines()
    ]
    score = score_suite(Terse(first_listed), "sellsword-text-v0", keep="suite.kept", progress=True)
    return found | {name: [games_of(task), usage_of(task.usage)] for name, task in score.tasks.items()}


def evaluation():
    found = {}
    for name in IDS:
        result = compare(name, "ppo-v1", "heuristic-v0", games=24, seed=1, num_players=3, records=name)
        shown = fields(result, "difference_ci is_settled games_to_settle")
        found[f"{name} compare"] = [games_of(result.a), games_of(result.b), result.difference, list(shown)]
        found[f"{name} records"] = sorted(file.as_posix() for file in Path(name).glob("*/deal-0*"))
    words = "compare condottiere ppo-v1 random --against ppo-v0 --players 2 --games 4 --csv both.csv --quiet"
    printed = command(f"{words} --option deck={{bishop=0}} --json")
    found["command"] = without(printed, "difference_ci", "games_to_settle")
    found["rows"] = len(Path("both.csv").read_text().splitlines())

    Path("puzzles").mkdir()
    for seats in (2, 3):
        position = new_game("condottiere", seats, num_players=seats).position()
        Path(f"puzzles/{seats}.json").write_text(json.dumps(position))
    result = evaluate("condottiere", "ppo-v1", "heuristic-v0", games=7, positions="puzzles")
    rates = {name: fields(rate, "win_rate win_rate_ci") for name, rate in result.positions.rates.items()}
    found["positions"] = [games_of(result), result.win_rate_ci, result.par, rates, result.rows[0]["position"]]

    played = tournament("condottiere", ["ppo-v1", Terse(first_listed)], games=6, num_players=3, progress=True)
    differences = [[round(cell.difference) for cell in row] for row in played.differences]
    ends = len(played.differences[1][0].difference_ci)
    found["tournament"] = [without(played)["matrix"], differences, ends, list(map(usage_of, played.usage))]

    twins = [lambda observations, masks, rng: masks.argmax(axis=1) for _ in range(2)]
    found["one name"] = without(evaluate("condottiere", *twins, games=2, num_players=2), "source_sha256")
    found["players"] = without(evaluate("condottiere", Shaky(), KEPT["pool"], games=2, num_players=2))

    score = score_suite("ppo-v1", "sellsword-text-v0")
    found["suite"] = [score.mean_win_rate, score.mean_win_rate_ci, list(map(games_of, score.tasks.values()))]
    found["skipped"] = score_suite("files/samurai_spirit.safetensors", "sellsword-text-v0").skipped

    files = [Path(f"{agent}-{seed}.json") for agent in ("random", "heuristic-v0") for seed in (0, 1)]
    for file in files:
        agent, _, seed = file.stem.rpartition("-")
        file.write_text(evaluate("condottiere", agent, "random", games=8, seed=int(seed)).model_dump_json())
    sellsword_training.report(files, "report.html", scores="scores.npz")
    with np.load("scores.npz") as arrays:
        return found | {"scores": {name: array.tolist() for name, array in arrays.items()}}


def reviews():
    found, told = {}, []
    for file, source in {"review": "records/deal-0-seat-0.json", "folder-review": "records"}.items():
        words = f"review files/{source} --agent ppo-v1 --player random --budget 300 --json"
        found[file] = without(command(words))
        # Nothing but `json` reads a stored review.
        assert without(Path(f"files/{file}.json").read_text()).keys() <= found[file].keys()
    shown = "number seat played best cost cost_ci within_noise win_chance"
    review = functools.partial(sellsword_training.review, agent="ppo-v1", budget=300, seed=2)
    game = new_game("condottiere", 0, num_players=2)
    for _ in range(10):
        game.apply(game.legal_actions()[0])
    result = review(game.record(), seats=[1], progress=lambda done, total: told.append([done, total]))
    found["moves"] = [fields(move, shown) for move in result.moves]
    found["turning points"] = [move.number for move in result.turning_points]
    found["heading"] = [fields(result, "game version seed"), result.agent.name, told[-1]]
    result = review("files/records", player="random", seed=0)
    player = result.players["random"]
    kinds = [
        [fields(kind, "played best count cost_per_game worst_record"), kind.worst.number]
        for kind in player.kinds
    ]
    return found | {"folder": [list(result.games), fields(player, "games moves"), kinds]}


def own_game():
    import own_game

    game = new_game("own_game.py:race", 1, goal=12)
    turn = game.turn()
    said = command("play own_game.py:race --seed 1 --against random --save race.json", "walk\nroll\nquit\n")
    command("replay race.json --game own_game.py:race --out race.html --no-review")
    variant = dataclasses.replace(game.spec, rules_text="Run.")
    return {
        "options": [game.record()["options"], new_game("race", 1).record()["options"]],
        "asked": [turn.legal_actions(), game.steps],
        "reports": re.findall(r"Reported: .*?\]\.", said),
        "rules": [
            "Race to 12." in sellsword.rules_text("race", goal=12),
            "Run." in sellsword.rules_text(variant),
        ],
        "spots": len(own_game.draw(game.view(0), []).spots),
        "page": sorted(own_game.USED),
        "parallel": parallel_steps(pettingzoo.make("parallel", "sellsword/race-v0", num_players=3)),
    }


def training():
    import own_network

    from sellsword_training import SB3VecEnv, SelfPlayPPO, train

    found, recipe = {}, {"game": "condottiere", "options": {"num_players": 2}}
    model = own_network.Extended(recipe, weight=0.25, trunk=[4], teacher="heuristic-v0", seed=1, **SMALL)
    first, watcher = model.network.extra.weight.detach().clone(), own_network.Watcher(steps=20)
    model.learn(1000, callback=watcher, log_interval=25)
    trained = [not first.equal(model.network.extra.weight), bool(model.offset > 0), model.ent_coef]
    found["subclass"] = [model.num_timesteps, trained, model.columns, watcher.seen]

    model = SelfPlayPPO(recipe, trunk=[4], total_steps=128, **SMALL).learn()
    turn = new_game("condottiere", 0, num_players=2).turn()
    action, _ = model.predict(turn.observation, action_masks=turn.mask)
    file = model.save("model")
    again = SelfPlayPPO.load(file, device="cpu").agent()
    is_same = np.allclose(*(one.logits(turn.observation[None]) for one in (model.agent(), again)), atol=1e-5)
    found["model"] = [model.num_timesteps, bool(turn.mask[action]), file.name, is_same]

    settings = {"algorithm": own_network.Extended, "opponents": [Pool(["ppo-v1", "random"]), first_legal]}
    settings |= {"teacher": Shaky(), "baselines": [load_agent("random")], "trunk": [4], "optimiser": "adam"}
    settings |= {**TINY, "total_steps": 192}
    stopped = train(recipe, "stopped", quiet=True, callback=own_network.Watcher(steps=3), **settings)
    run = train(recipe, "stopped", resume=True, quiet=True, **settings)
    stored = tomllib.loads(Path("stopped/config.toml").read_text())
    found["stopped"] = [stopped.steps, run.steps, "train/extra_loss" in log_of("stopped")[-1]]
    found["stored names"] = {key: stored[key] for key in ("algorithm", "opponents", "teacher", "baselines")}

    for name in IDS:
        found[f"{name} start"] = train({"game": name}, name, quiet=True, start_from="ppo-v1", **TINY).steps

    envs, rng = SB3VecEnv("condottiere", num_envs=4, seed=3, num_players=3), np.random.default_rng(0)
    envs.env_method("set_opponents", "ppo-v1")
    envs.set_opponents(Pool(["random", first_legal]), indices=[0, 1])
    envs.set_options({"position": POSITION})
    seen = [envs.reset()]
    for _ in range(60):
        seen += envs.step(random_legal(np.stack(envs.env_method("action_masks")), rng))[:3]
    return found | {"SB3": [digest(*seen), [int(info["seat"]) for info in envs.reset_infos]]}


def stored_games():
    found = {}
    for file in sorted([*Path("files/games").iterdir(), *Path("files/records").iterdir()]):
        load = sellsword.from_position if "position" in file.name else sellsword.from_record
        found[file.name] = table(load(file))
    adviser = Adviser()
    sellsword_training.replay("files/games/browser.json", "browser.html", agent=adviser, review=False)
    command("replay files/records/deal-0-seat-0.json --no-review")
    found["advice"] = sorted(adviser.used)

    saves = [(name, f"{name}-saved") for name in IDS] + [("samurai_spirit-v0", "browser-1")]
    for name, stem in saves:
        file = Path(f"files/games/{stem}.json")
        before = json.loads(file.read_text())
        command(f"play {name} --resume {file} --hints none", "1\n1\nquit\n")
        after = json.loads(file.read_text())
        found[f"{stem} goes on"] = without(file.read_text())
    assert after["seconds"][: len(before["seconds"])] == before["seconds"]

    words = f"play samurai_spirit --resume {file} --browser --no-open --port 0 --hints none"
    arguments = [sys.executable, "-m", "sellsword_training.cli", *words.split()]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        found["served"] = any("http://127.0.0.1:" in line for line in server.stdout)
        server.terminate()
    return found | {"after serving": without(file.read_text())}


def stored_results():
    files = sorted(Path("files/results").iterdir())
    sources = [*files, "files/sweep", "files/unfinished", "files/exploit"]
    assert "<svg" in sellsword_training.report(sources, "report.html").read_text("utf-8")
    files += [*sorted(Path("files/unfinished").glob("*/eval-1.json")), Path("files/exploit/eval-1.json")]
    return {file.as_posix(): without(read_result(file)) for file in files}


def stored_kept_games():
    """The counts show that the moves in a file are not asked for again."""
    found = {}
    for label, agent in KEPT.items():
        for state in ("finished", "part-way"):
            games, keep = 2 if label == "text" else 16, f"files/kept/{label}-{state}.kept"
            result = evaluate("condottiere", agent, "heuristic-v0", games=games, num_players=2, keep=keep)
            asked = [own_agents.shaky.asked, own_agents.passer.usage.calls]
            found[f"{label} {state}"] = [games_of(result), usage_of(result.usage), asked]
        assert found[f"{label} finished"][:2] == found[f"{label} part-way"][:2]
    result = compare("samurai_spirit", "ppo-v1", "random", games=4, keep="files/kept/compare.kept")
    found["compare"] = [games_of(result.a), games_of(result.b)]
    words = "tournament condottiere ppo-v1 --games 3 --players 3 --keep files/kept/tournament.kept --json"
    found["tournament"] = without(command(words))["matrix"]
    words = f"eval condottiere ppo-v1 --against heuristic-v0 --games 2 --positions {POSITION} --json"
    found["positions"] = without(command(f"{words} --keep files/kept/positions.kept"))

    # A change to any task of a suite would have its file refused, by an error that has no record.
    for suite in ("sellsword-v0", "sellsword-v1", "sellsword-text-v0"):
        try:
            score_suite("own_agents.py:gives_up", suite, keep=f"files/kept/{suite}.kept")
        except sellsword.InputError as error:
            found[suite] = error.record["seed"]
    return found


def stored_runs():
    import own_network

    found = {}
    for folder in sorted(Path("files/unfinished").iterdir()):
        name = "samurai_spirit" if folder.name == "samurai_spirit" else "condottiere"
        before, first = log_of(folder), opinion(load_agent(folder), name)
        snapshots = [opinion(load_agent(file), name)[1] for file in sorted(folder.glob("snapshots/*"))]
        run = sellsword_training.train(folder, resume=True, quiet=True)
        after = log_of(folder)
        assert all(then.items() <= now.items() for then, now in zip(before, after, strict=False))
        played = [[row[f"rollout/{key}"] for key in ("games", "learnt")] for row in after[len(before) :]]
        found[folder.name] = [first, snapshots, run.steps, played, opinion(load_agent(run), name)]

    own = {"network": own_network.Net, "algorithm": own_network.Guessing, "history": 3, **TINY}
    own |= {"network_options": {"width": 4}, "start_from": "files/unfinished/own-code/agent.onnx"}
    run = sellsword_training.train({"game": "condottiere"}, "own", quiet=True, **own)
    found["own"] = [run.checkpoint.name, load_agent("own").history, "train/guess_loss" in log_of("own")[-1]]

    command("train files/sweep --resume --processes 1 --set total_steps=320")
    found["sweep"] = [row["steps"] for row in log_of("files/sweep/seed=1+entropy=0.1")]
    again = {"out": "files/exploit", "resume": True, "quiet": True, "warm": True, "overrides": SMALL}
    result = sellsword_training.exploit("condottiere", CHECKPOINT, 256, games=4, num_players=2, **again)
    found["exploit"] = [result.steps, len(log_of("files/exploit")), result.par, without(result)["start"]]
    for name in IDS:
        run = sellsword_training.train(f"files/{name}.toml", name, quiet=True)
        found[f"{name} recipe"] = [run.steps, len(run.evaluations)]
    return found


PARTS = [names, agents, environments, collection, text_agents, evaluation, reviews, own_game, training]
PARTS += [stored_games, stored_results, stored_kept_games, stored_runs]

if __name__ == "__main__":
    parts = {part.__name__: part for part in PARTS}
    print(json.dumps(parts[sys.argv[1]]() if sys.argv[1:] else list(parts)))
