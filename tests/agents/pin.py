"""Store what each shipped checkpoint makes of some observations: python -m tests.agents.pin

A released agent never changes, so this writes only the files that are missing.
"""

from pathlib import Path

import numpy as np
import safetensors.numpy

import sellsword
from tests.helpers import ROOT, random_legal

SHIPPED = sorted((ROOT / "checkpoints").glob("*.safetensors"))
PINS = Path(__file__).with_name("pins")


def pin(checkpoint):
    agent, rng = sellsword.load_agent(checkpoint), np.random.default_rng(0)
    seats = [*agent.spec.options.seats] * 4
    batch = sellsword.Batch(agent.spec, len(seats), 0, num_players=seats)
    for _ in range(30):
        batch.step(random_legal(batch.masks, rng))
    return {
        "observations": batch.observations,
        "masks": batch.masks,
        "probabilities": agent.probabilities_batch(batch.turns()),
        "values": agent.network.forward(batch.observations)[1].copy(),
    }


if __name__ == "__main__":
    PINS.mkdir(exist_ok=True)
    for checkpoint in SHIPPED:
        if not (PINS / checkpoint.name).exists():
            safetensors.numpy.save_file(pin(checkpoint), PINS / checkpoint.name)
