"""The tail of a sum under dealing, and the rule for many tests."""

import itertools

import numpy as np
import pytest
from naive_discover import saddlepoint
from one_sum import surprise
from scipy.stats import false_discovery_control, norm

from tspmg_neo4j.chance.discoveries import bar, log_weights
from tspmg_neo4j.chance.tails import z_of
from tspmg_neo4j.graph.peers import LEAST_PEERS, peer_groups
from tspmg_neo4j.search.constraints import Constraints


def passing(merits, significance, families=None):
    """Tell which patterns are discoveries. Each family, given by a number for each pattern, is judged apart."""
    families = np.zeros(len(merits), int) if families is None else families
    kept = np.zeros(len(merits), bool)
    for family in np.unique(families):
        own = families == family
        kept[own] = merits[own] >= bar(merits[own], significance)
    return kept


@pytest.mark.parametrize("seed", range(6))
def test_bins_give_the_saddlepoint_of_the_units(seed):
    random = np.random.default_rng(seed)
    scores = random.pareto(2, 400) * (random.random(400) < 0.3)
    values = (random.random(400) < 0.05 + 0.5 * (scores > 0.5)) / random.integers(1, 4, 400)
    groups = random.integers(3, size=400)

    assert z_of(surprise(scores, values, groups)) == pytest.approx(saddlepoint(scores, values, groups), rel=0.02)


def test_dealt_values_are_seldom_surprising_even_beside_hubs():
    random = np.random.default_rng(1)
    scores, values, groups = random.pareto(1, 300), 1.0 * (np.arange(300) < 8), np.zeros(300, int)

    p = np.exp([-surprise(scores, random.permutation(values), groups) for _ in range(2000)])

    assert 0 < (p < 0.05).mean() <= 0.05
    assert (p < 0.002).mean() <= 0.003


def test_what_the_groups_explain_is_no_surprise():
    groups = np.arange(200) // 100

    assert surprise(groups * 1.0, groups * 1.0, groups) == 0
    assert surprise(groups * 1.0, groups * 1.0, 0 * groups) > 50


def test_z_is_the_normal_deviate():
    assert z_of(-norm.logsf([0.5, 3, 80])).tolist() == [0.5, 3, 80]
    assert z_of(np.zeros(1)).tolist() == [0]


def test_with_equal_shares_the_rule_is_benjamini_and_hochbergs():
    p = np.r_[np.random.default_rng(2).random(90), np.geomspace(1e-5, 0.02, 10)]

    kept = passing(-np.log(p) - np.log(len(p)), 0.05)

    assert 3 < kept.sum() < 20
    assert kept.tolist() == (false_discovery_control(p) <= 0.05).tolist()


def test_many_discoveries_earn_no_more_credit_than_twenty():
    merits = np.r_[np.full(1000, 50.0), 0.1, -0.1]

    assert passing(merits, 0.05)[-2:].tolist() == [True, False]
    assert not passing(merits, 0.05, families=merits < 1)[-2:].any()


@pytest.mark.parametrize(("template", "most"), [(((), ()), 1), (((), ()), 3), (((2,), ()), 2), (((2,), (2,)), 1)])
def test_the_shares_of_all_possible_patterns_sum_to_at_most_one(template, most):
    itemsets = [some for size in range(1, most + 1) for some in itertools.combinations(range(6), size)]
    fitting = [[n for n, some in enumerate(itemsets) if {*required} <= {*some}] for required in template]
    constraints = Constraints([template], np.ones((2, 6), bool), most, False)

    shares = np.exp(log_weights(itemsets, np.array([*itertools.product(*fitting)]), np.arange(1, 7), constraints))

    assert (0.999 if most == 1 else 0.5) < shares.sum() < 1.001


def test_peers_are_split_by_size_and_era_but_never_too_finely():
    units = np.arange(1000)
    items = np.where(units % 2, 1 + units % 3, 20)
    items[0] = 500

    groups = peer_groups(units, items, units * 10**12).groups

    assert groups.max() + 1 == 16
    assert np.bincount(groups).min() >= LEAST_PEERS
    assert not {*groups[::2]} & {*groups[1::2]}
