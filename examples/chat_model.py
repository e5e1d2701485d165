"""Score a chat model on `sellsword-text-v0`, through any endpoint that speaks OpenAI's protocol.

    python examples/chat_model.py MODEL --url http://localhost:8000/v1

The client reads its key from OPENAI_API_KEY. After a stop, the same command goes on.
"""

import argparse
import time
from pathlib import Path

import openai

import sellsword
from sellsword_training import score_suite

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model")
parser.add_argument("--url", required=True)
parser.add_argument("--concurrency", type=int, default=8)
parser.add_argument(
    "--out", type=Path, default=Path("chat"), help="a folder for the games, the talk and the score"
)
arguments = parser.parse_args()

client = openai.OpenAI(base_url=arguments.url)


def ask(messages):
    for pause in (1, 2, 4, 8, 16, 32, 64):  # Most rate limits are by the minute.
        try:
            return client.chat.completions.create(model=arguments.model, messages=messages)
        except openai.RateLimitError:
            time.sleep(pause)
    return client.chat.completions.create(model=arguments.model, messages=messages)


def complete(messages):
    choice = ask(messages).choices[0]
    if choice.finish_reason in ("error", "abort"):  # The server's failure must not count as bad play.
        raise ConnectionError(f"the server ended its reply with {choice.finish_reason!r}")
    text = choice.message.content or ""
    if isinstance(text, list):  # Some models give their thoughts and their answer as parts.
        text = "".join(part["text"] for part in text if part["type"] == "text")
    if choice.finish_reason in ("length", "model_length", "content_filter"):
        return f"{text}\n(The reply was cut off.)"  # Its last line is then no move, so it is asked again.
    return text


agent = sellsword.TextAgent(
    complete,
    on_failure="random",
    concurrency=arguments.concurrency,
    name=arguments.model,
    transcript=arguments.out / "transcript.jsonl",
)
score = score_suite(agent, "sellsword-text-v0", keep=arguments.out / "games.keep", progress=True)
(arguments.out / "score.json").write_text(score.model_dump_json(indent=1), "utf-8")
for name, task in score.tasks.items():
    print(f"{name}: {task.win_rate:.1%}, with {task.usage}")
print("Overall: {:.1%} ({:.1%} to {:.1%})".format(score.mean_win_rate, *score.mean_win_rate_ci))
