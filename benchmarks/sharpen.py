"""Make an agent stray less from its likeliest action: python -m benchmarks.sharpen AGENT FACTOR OUT"""

import sys
from dataclasses import replace

from sellsword import load_agent
from sellsword.agents.checkpoint import save_checkpoint
from sellsword.agents.network import Layer
from sellsword.agents.neural import NetworkAgent

if __name__ == "__main__":
    name, factor, out = sys.argv[1:]
    agent = load_agent(name)
    assert isinstance(agent, NetworkAgent)
    *hidden, last = agent.network.policy
    policy = [*hidden, Layer(last.weight * float(factor), last.bias * float(factor))]
    save_checkpoint(out, agent.spec, replace(agent.network, policy=policy), agent.steps, agent.config)
