"""A recipe's settings, for editors and `help`. `python -m docs.generate` writes this file."""

from typing import Any

from typing_extensions import TypedDict


class Settings(TypedDict, total=False, extra_items=Any):  # type: ignore[call-arg]
    """The game's options may be given too. The settings, with their defaults:
    - format=3: the version of this format
    - game: the game's name, or `file.py:name` for a game of your own
    - version=None: the game's version; the newest by default
    - options={}: the game's options
    - mix={}: lists of values for options; the tables share out all their combinations
    - seed=0: seeds the weights, the deals and the sampling
    - total_steps=10000000: decisions to play
    - count_steps='all': whose decisions are steps: `all` seats', or only the `learner`'s
    - device='auto': `auto`, `cpu`, `cuda` or another torch device
    - workers=0: processes that share the tables; 0 chooses
    - threads=0: for torch in each worker; 0 is one, or for a lone worker all cores, up to 8
    - worker_timeout=40: seconds without a step, after which a worker counts as hanging
    - start_from=None: a checkpoint, a run folder or `ppo`, whose weights the run begins with
    - value_only=False: train only that agent's value, and leave its policy as it is
    - network=None: `file.py:Class`, a torch module of your own, for the layers below
    - network_options={}: keywords for that class
    - history=0: how many of the last moves that network gets
    - algorithm=None: `file.py:Class`, a subclass of `SelfPlayPPO`
    - seat_encoder=0: width of a first layer that reads every seat with the same weights; 0 for none
    - seat_tokens=0: width of the tokens that read the seats as a ring, in its place; 0 for none
    - trunk=(128, 128): widths of the layers that policy and value share
    - blocks=0: residual blocks after the trunk, of two layers as wide as its last
    - policy_layers=(): widths of the policy's own layers
    - value_layers=(): widths of the value's own layers
    - critic_sees=(): pieces of the other seats' observations that the value gets too, in training only
    - precision='float32': of the built-in network's products in training: `float32` or `bfloat16`
    - tables=1024: games played at once
    - rollout_steps=32: decisions per table per update
    - minibatch=2048: decisions per gradient step
    - learn_share=1.0: learn only from this share of the decisions, which leaves time for more games
    - learn_from='sample': which: a weighted `sample`, or the `largest` advantages, which biases the value
    - epochs=1: passes over each rollout
    - optimiser='muon': for the hidden layers' weights: `muon` or `adam`
    - learning_rate=0.004: at the start
    - schedule='linear': the learning rate falls to 0 as `linear` or `cosine`, or is `constant`
    - entropy=0.04: weight of the entropy bonus at the start
    - final_entropy=0.0: its weight at the end
    - log_barrier=0.0: weight of a loss that keeps every legal action in play; it falls in a line to 0
    - gamma=1.0: discount per own decision
    - gae_lambda=0.9: how far advantages look ahead
    - clip_range=0.2: PPO's clip
    - value_weight=0.5: weight of the value loss
    - max_grad_norm=0.5: gradients are clipped to this
    - opponents=('snapshots',): frozen opponents or teammates, `snapshots` or any agents
    - opponent_sampling='even': `even`, or `hardest` for more games with those with whom the learner loses
    - opponent_share=0.2: share of games in which the learner sits among frozen agents
    - opponents_until=1.0: after this share of the run all games are self-play, and the value learns those
    - learner_seats=1: how many seats it has there
    - snapshot_every=1000000: steps between snapshots
    - pool_snapshots=5: how many of the newest play
    - teacher=None: any agent, whose choices are imitated early in the run
    - teacher_weight=0.3: weight of that imitation at the start
    - teacher_until=0.25: the share of the run by which that weight has fallen to 0
    - shaping=0.0: reward per unit of the game's measure of progress
    - final_shaping=None: that reward at the end, if it differs
    - stage_reward=0.0: reward for reaching the game's next stage, such as a round
    - curriculum=(): stages, each with `until` and `options`
    - baselines=None: agents to be evaluated against, or beside; for rivals `heuristic` and `random` by
      default
    - eval_every=1000000: steps between evaluations
    - eval_games=400: games in each; 0 for none
    - final_eval_games=2000: games in the last one
    - keep_best=False: keep the agent that did best in them, as `RUN/best`
    - save_seconds=30: time between saves
    """

    format: Any
    game: Any
    version: Any
    options: Any
    mix: Any
    seed: Any
    total_steps: Any
    count_steps: Any
    device: Any
    workers: Any
    threads: Any
    worker_timeout: Any
    start_from: Any
    value_only: Any
    network: Any
    network_options: Any
    history: Any
    algorithm: Any
    seat_encoder: Any
    seat_tokens: Any
    trunk: Any
    blocks: Any
    policy_layers: Any
    value_layers: Any
    critic_sees: Any
    precision: Any
    tables: Any
    rollout_steps: Any
    minibatch: Any
    learn_share: Any
    learn_from: Any
    epochs: Any
    optimiser: Any
    learning_rate: Any
    schedule: Any
    entropy: Any
    final_entropy: Any
    log_barrier: Any
    gamma: Any
    gae_lambda: Any
    clip_range: Any
    value_weight: Any
    max_grad_norm: Any
    opponents: Any
    opponent_sampling: Any
    opponent_share: Any
    opponents_until: Any
    learner_seats: Any
    snapshot_every: Any
    pool_snapshots: Any
    teacher: Any
    teacher_weight: Any
    teacher_until: Any
    shaping: Any
    final_shaping: Any
    stage_reward: Any
    curriculum: Any
    baselines: Any
    eval_every: Any
    eval_games: Any
    final_eval_games: Any
    keep_best: Any
    save_seconds: Any
    num_players: Any
    max_steps: Any
    rules: Any
    hand_size: Any
    deck: Any
    bigger_kingdoms: Any
    difficulty: Any
    samurai: Any
    spare_tokens: Any
    barricades: Any
    plunderers: Any
