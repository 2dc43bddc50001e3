"""The map of themes."""

import math
import random
from itertools import combinations

import pytest
from matplotlib import pyplot

from tspmg_neo4j.answers import Tie
from tspmg_neo4j.report.drawing import Disc
from tspmg_neo4j.report.page import maps
from tspmg_neo4j.report.picture import draw
from tspmg_neo4j.result import Result

NAMES = ["qcd", "black hole entropy", "Noncommutative", "W" * 40, "many words in a row " * 5, "mmm-www", "$a_$"]


def themes_of(sizes, ties=()):
    names = random.Random(len(sizes))
    groups = [
        tuple(f"{names.choice(NAMES)} {theme}.{item}" for item in range(size)) for theme, size in enumerate(sizes)
    ]
    rows = tuple(
        {"rank": rank, "text": " / ".join(items[:2]), "items": items, "frequency": 0.1, "lift": 2.0}
        for rank, items in enumerate(groups, 1)
    )
    own = [Tie(items[0], other, 1.0) for items in groups for other in items[1:]]
    between = [Tie(groups[one][0], groups[other][0], 1.0) for one, other in ties]
    return Result(rows, 1, 100, "exact", True, question="themes", ties=(*own, *between))


def discs(drawing, kind):
    return [mark for mark in drawing.marks if isinstance(mark, Disc) and mark.target.kind == kind]


def distance(one, other):
    return math.dist((one.x, one.y), (other.x, other.y))


@pytest.mark.parametrize("sizes", [[3], [300, 3], [9] * 11, [200, 90, 40, *[3] * 40]], ids=len)
def test_themes_lie_apart_and_hold_their_items(sizes):
    result = themes_of(sizes)
    for drawing in (draw(result), *maps(result)):
        themes = {disc.ranks: disc for disc in discs(drawing, "theme")}
        assert all(distance(a, b) >= a.radius + b.radius for a, b in combinations(themes.values(), 2))
        assert all(disc.radius <= disc.x <= drawing.width - disc.radius for disc in themes.values())
        for point in discs(drawing, "item"):
            assert point.target.name in result.rows[point.ranks[0] - 1]["items"]
            assert distance(point, themes[point.ranks]) < themes[point.ranks].radius
        assert {label.ranks for label in drawing.labels if label.bold} == themes.keys()


@pytest.mark.parametrize("sizes", [[9] * 11, [200, 90, 40, *[3] * 40]], ids=len)
def test_no_two_labels_of_a_plot_overlap(sizes):
    figure = themes_of(sizes).plot()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    pyplot.close(figure)
    assert len(boxes) > 20
    assert not [(one, other) for one, other in combinations(boxes, 2) if one.overlaps(other)]


def test_tied_themes_are_neighbours():
    ties = [(0, 11), (1, 7), (2, 9)]
    themes = discs(draw(themes_of([9] * 12, ties)), "theme")
    assert all(distance(themes[one], themes[other]) < 2.5 * themes[one].radius for one, other in ties)
