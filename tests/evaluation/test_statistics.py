import numpy as np
import pytest
from scipy import special, stats

from sellsword_training import evaluate
from sellsword_training.evaluation.statistics import (
    ELO_PER_LOGIT,
    deals_to_settle,
    fit_ratings,
    interval,
    interval_of_mean,
    paired_difference,
)


@pytest.mark.parametrize("wins", [0, 1, 37, 99, 100])
def test_for_independent_games_it_is_the_exact_binomial_interval(wins):
    exact = stats.binomtest(wins, 100).proportion_ci()
    assert interval((np.arange(100) < wins).astype(float)) == pytest.approx(exact)


def test_deals_whose_games_agree_widen_it_and_deals_that_cancel_out_narrow_it():
    agreeing, independent = np.repeat([0.0, 1.0], 50), np.repeat([0, 0.5, 0.5, 1], 25)
    widths = [np.ptp(interval(scores)) for scores in (agreeing, independent, np.full(100, 0.5))]
    assert widths[0] > widths[1] > widths[2] > 0


@pytest.mark.parametrize("rate", [0.002, 0.03, 0.25, 0.5])
def test_it_covers_the_truth_when_the_games_of_a_deal_hang_together(rate, rng):
    luck = rng.beta(2 * rate, 2 * (1 - rate), size=(2000, 100))
    bounds = np.array([interval(scores) for scores in rng.binomial(4, luck) / 4])
    assert ((bounds[:, 0] <= rate) & (rate <= bounds[:, 1])).mean() >= 0.93


def test_an_agent_against_itself_is_at_par_within_its_interval():
    results = [
        evaluate("condottiere", "random", "random", games=40, seed=seed, num_players=2) for seed in range(60)
    ]
    assert len({result.win_rate for result in results}) > 5
    assert sum(result.win_rate_ci[0] <= 0.5 <= result.win_rate_ci[1] for result in results) >= 0.93 * 60


def gains_of(rng, repeats, deals, won, lost):
    """Deals that only the first agent wins, that only the second wins, and the rest."""
    return rng.choice([1.0, -1.0, 0.0], (repeats, deals), p=[won, lost, 1 - won - lost])


@pytest.mark.parametrize(("won", "lost"), [(0.25, 0.25), (0.3, 0.1), (0.02, 0), (0.005, 0.01), (0.97, 0)])
def test_the_paired_interval_covers_the_true_difference(won, lost, rng):
    bounds = np.array([paired_difference(gains)[1] for gains in gains_of(rng, 2000, 100, won, lost)])
    assert ((bounds[:, 0] <= won - lost) & (won - lost <= bounds[:, 1])).mean() >= 0.94


@pytest.mark.parametrize("size", [1, -1, 0.5])
@pytest.mark.parametrize("deals", [25, 100, 400])
def test_it_covers_every_rate_at_which_one_agent_alone_wins_a_deal(deals, size):
    counts, rates = np.arange(deals + 1), np.linspace(0.1, 20, 200)[:, None] / deals
    low, high = np.transpose([paired_difference(size * (counts[1:] <= count))[1] for count in counts])
    covered = (low <= size * rates) & (size * rates <= high)
    assert (stats.binom.pmf(counts, deals, rates) * covered).sum(axis=1).min() >= 0.95


def test_the_deals_that_would_settle_a_difference_do_so_four_times_in_five(rng):
    measured = np.repeat([1.0, -1.0, 0.0], [85, 70, 345])
    deals = deals_to_settle(measured)
    assert paired_difference(measured)[1][0] < 0 and deals == deals_to_settle(-measured)
    settled = [paired_difference(gains)[1][0] > 0 for gains in gains_of(rng, 1000, deals, 0.17, 0.14)]
    assert 0.76 < np.mean(settled) < 0.88


def test_no_number_of_deals_settles_a_tie_and_a_clear_difference_needs_no_more():
    assert deals_to_settle(np.array([0.1, 0.2, -0.3])) is None
    assert deals_to_settle(np.repeat([1.0, -1.0], [62, 38])) == 100


def test_the_interval_of_a_mean_of_tasks_covers_the_truth_and_is_not_much_wider(rng):
    truth, deals, covered = np.array([0.02, 0.3, 0.5, 0.7]), [400, 100, 200, 800], 0
    for _ in range(1000):
        tasks = [rng.binomial(1, rate, count).astype(float) for rate, count in zip(truth, deals, strict=True)]
        low, high = interval_of_mean([task.mean() for task in tasks], list(map(interval, tasks)))
        covered += low <= truth.mean() <= high
    assert 940 <= covered <= 985


@pytest.mark.parametrize("seats", [2, 4])
def test_ratings_recover_known_strengths(seats, rng):
    truth = np.array([200.0, 0.0, 500.0])
    strength = np.exp(truth / ELO_PER_LOGIT)
    scores = {
        (one, others): rng.binomial(1, strength[one] / (strength[one] + (seats - 1) * strength[others]), 4000)
        for one in range(3)
        for others in range(3)
        if one != others
    }
    ratings, bounds = fit_ratings(list(scores), np.array(list(scores.values())), 1, seats, rng)
    assert ratings == pytest.approx(truth, abs=20)
    assert bounds[1, 1].tolist() == [0, 0] and all(10 < np.ptp(bounds[agent, 1]) < 40 for agent in (0, 2))
    assert bounds[2, 0] == pytest.approx(-bounds[0, 2, ::-1])


def test_two_strong_agents_are_told_apart_though_their_ratings_overlap(rng):
    logits = np.array([0, 6, 6.3])
    pairs = np.argwhere(~np.eye(3, dtype=bool))
    scores = rng.binomial(1, special.expit(logits[pairs[:, 0]] - logits[pairs[:, 1]]), (1000, len(pairs))).T
    bounds = fit_ratings(pairs.tolist(), scores, 0, 2, rng)[1]
    assert bounds[2, 0, 0] < bounds[1, 0, 1] and 0 < bounds[2, 1, 0] < 0.3 * ELO_PER_LOGIT < bounds[2, 1, 1]


def test_a_clean_sweep_has_a_finite_rating_and_a_wide_interval(rng):
    ratings, bounds = fit_ratings([(1, 0), (0, 1)], np.array([np.ones(100), np.zeros(100)]), 0, 2, rng)
    assert bounds[1, 0, 0] < ratings[1] < bounds[1, 0, 1] < 3000 and np.ptp(bounds[1, 0]) > 300


def test_many_agents_ratings_expect_of_each_the_wins_that_it_got(rng):
    """This is what makes a fit the likeliest one."""
    pairs = np.argwhere(~np.eye(40, dtype=bool))
    truth = np.linspace(0, 6, 40)
    scores = rng.binomial(1, special.expit(truth[pairs[:, 0]] - truth[pairs[:, 1]]), (5, len(pairs))).T
    logits = fit_ratings(pairs.tolist(), scores, 0, 2, rng)[0] / ELO_PER_LOGIT
    excess = scores.sum(axis=1) + 0.5 - 6 * special.expit(logits[pairs[:, 0]] - logits[pairs[:, 1]])
    assert np.bincount(pairs[:, 0], excess) == pytest.approx(np.bincount(pairs[:, 1], excess), abs=1e-4)
