"""A run's own evaluations, and the best agent that they have found."""

from collections.abc import Callable
from statistics import fmean
from typing import cast

from sellsword.agents.base import BaseAgent
from sellsword.agents.loading import load_agent
from sellsword.agents.networks.agent import NetworkAgent
from sellsword.support.checks import InputError
from sellsword.support.files import exists
from sellsword_training.evaluation.evaluate import make_match, summarise
from sellsword_training.evaluation.playing.dispatch import play_matches
from sellsword_training.evaluation.results import Evaluation
from sellsword_training.ppo.files import save_agent
from sellsword_training.runs.job import Job

# Regular evaluations use other deals than the last one, which therefore chose nothing.
_REGULAR_SEED, _FINAL_SEED = 1, 0

Results = dict[str, Evaluation]  # By the log's words for the line-up.


class Evaluations:
    """All the workers call each method, and share the games. Only the first gets results."""

    def __init__(self, job: Job) -> None:
        self._job, self._best_score = job, -1.0
        self._best_file = job.folder.best_file(has_own_network=bool(job.network))

    def regular(self, agent: NetworkAgent) -> Results:
        results = self._play(agent, self._job.recipe.eval_games, _REGULAR_SEED)
        if self._job.recipe.keep_best and results and _score(results) > self._best_score:
            save_agent(self._best_file, agent)
            self._best_score = _score(results)
        return results

    def final(self, agent: BaseAgent) -> Results:
        return self._play(agent, self._job.recipe.final_eval_games, _FINAL_SEED)

    def recall_best(self, is_own: Callable[[NetworkAgent], bool]) -> None:
        """The best agent so far plays again, so its score holds even if the evaluations have been changed."""
        job, file = self._job, self._best_file

        def load() -> NetworkAgent | None:
            agent = cast(NetworkAgent, load_agent(file, job.spec)) if exists(file) else None
            if not (is_own(agent) if agent else file.parent.is_dir() or not exists(file.parent)):
                raise InputError(f"keep_best would replace {file.parent}, which is not this run's: move it")
            return agent

        agent = job.workers.from_first(load) if job.recipe.keep_best else None
        if agent and (results := self._play(agent, job.recipe.eval_games, _REGULAR_SEED)):
            self._best_score = _score(results)

    def _play(self, agent: BaseAgent, games: int, seed: int) -> Results:
        job = self._job
        if not (games and job.baselines):
            return {}
        matches = []
        for others in job.baselines.values():
            against, teammates = (None, others) if job.spec.cooperative else (others, None)
            matches.append(
                make_match(job.spec, agent, against, teammates, games, seed, False, job.recipe.options)
            )
        # A round of a search may take long, and no built-in agent can hang.
        is_built_in = all(match.is_built_in for match in matches)
        with job.workers.expecting_progress(None if is_built_in else job.recipe.worker_timeout):
            rows = play_matches(matches, job.threads, workers=job.workers)
        played = zip(job.baselines, matches, rows, strict=True) if job.workers.is_first else ()
        return {name: summarise(match, own, greedy=False) for name, match, own in played}


def _score(results: Results) -> float:
    return fmean(result.win_rate for result in results.values())
