"""Lays out the map of themes: a disc for each theme, a point in it for each item, and lines for the strongest ties.

Themes that are tied lie near each other. Every label has a box of its own, which no other label or point enters.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from tspmg_neo4j.answers import Answer, Row, Tie
from tspmg_neo4j.report.drawing import Disc, Drawing, Label, Line, Point, Target, text_width, theme_colour, wrapped
from tspmg_neo4j.report.wording import visible

_FILLED = 0.62  # the share of the picture that the discs cover
_GAP = 10  # between discs
_MOST_POINTS = 70  # in a theme
_MOST_TIES_BETWEEN = 110
_MOST_TIES_WITHIN = 260
_SLOT = 7  # the distance between the places that an item can take
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_STEPS = 200
_STARTS = 10
_GRAVITY = 0.008  # the share of the way to the middle that a disc moves in a step
_EDGE = 4  # the least room around a disc
_TINY = 1e-150

Box = tuple[float, float, float, float]  # left, top, right, bottom


def draw_map(result: Answer, rows: Sequence[Row], drawing: Drawing, width: float, height: float) -> None:
    """Add the map of `rows` below what the drawing holds so far."""
    theme_of = {item: index for index, row in enumerate(rows) for item in row["items"]}
    ties = [tie for tie in result.ties if tie.first in theme_of and tie.second in theme_of]
    pulls = np.zeros((len(rows), len(rows)))
    strengths: defaultdict[str, float] = defaultdict(float)
    for first, second, weight in ties:
        pulls[theme_of[first], theme_of[second]] += weight
        strengths[first] += weight
        strengths[second] += weight

    centres, radii = _arrange(pulls + pulls.T, _radii(rows, width, height), width, height)
    centres[:, 1] += drawing.height
    drawing.width = max(drawing.width, width)
    drawing.height += height
    canvas = _Canvas(drawing, strengths)
    discs = [_ThemeDisc(row, x, y, radius) for row, (x, y), radius in zip(rows, centres, radii, strict=True)]
    for fill in (canvas.add_name, canvas.add_named_items, canvas.add_other_items):
        for disc in discs:
            fill(disc)

    drawing.marks += [disc.mark() for disc in discs]
    drawing.marks += _tie_lines(ties, canvas.places, {item: rows[index]["rank"] for item, index in theme_of.items()})
    drawing.marks += canvas.points


def _radii(rows: Sequence[Row], width: float, height: float) -> np.ndarray:
    """Let a disc grow with its items, but so slowly that the smallest can hold its name."""
    areas = np.array([(len(row["items"]) + 4) ** 0.7 for row in rows])
    radii = np.sqrt(areas / areas.sum() * _FILLED * width * height / math.pi)
    return np.minimum(radii, 0.44 * min(width, height))


def _arrange(pulls: np.ndarray, radii: np.ndarray, width: float, height: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres and radii of discs that fit the picture and do not touch, with tied ones near each other.

    Of several layouts, it takes the one with the shortest ties, unless its discs would have to shrink.
    """
    np.fill_diagonal(pulls, 0)
    layouts = _settled(pulls, radii, width, height)
    distances = abs(layouts[:, :, None] - layouts[:, None, :])
    room = distances / (radii[:, None] + radii[None, :] + _EDGE)
    room[:, np.eye(len(radii), dtype=bool)] = 1
    scales = room.min(axis=(1, 2))  # at which no two discs touch
    lengths = (pulls * distances).sum(axis=(1, 2)) + _TINY
    best = np.argmin(lengths / scales**4)
    centres = np.column_stack([layouts[best].real + width / 2, layouts[best].imag + height / 2])
    return centres, radii * scales[best]


def _settled(pulls: np.ndarray, radii: np.ndarray, width: float, height: float) -> np.ndarray:
    """Let discs push and pull each other from several starts. Return [start, disc] → centre, a complex number."""
    totals = np.sqrt(pulls.sum(axis=1)) + _TINY
    affinity = pulls / totals[:, None] / totals[None, :]  # so that a small theme's ties count too
    touching = radii[:, None] + radii[None, :]
    across, down = np.random.default_rng(0).uniform(-0.3, 0.3, (2, _STARTS, len(radii)))
    centres = across * width + 1j * down * height
    # Gravity is weaker along the picture's longer side.
    kept_across = 1 - _GRAVITY * (height / width) ** 1.5
    kept_down = 1 - _GRAVITY * (width / height) ** 0.5
    for step in range(_STEPS):
        # The discs start small, so that they can pass each other. All forces but touch fade as they grow.
        early = max(0, 1 - step / (0.8 * _STEPS))
        grown = 1 - 0.6 * early
        apart = centres[:, :, None] - centres[:, None, :]
        distances = abs(apart) + 1e-9
        clear = distances - grown * touching - _GAP
        touch = 0.5 * np.maximum(0, -clear)
        repulsion = early * 40 / (1 + distances / 20)
        attraction = early * 0.3 * affinity * np.maximum(0, clear)
        centres += (apart * ((touch + repulsion - attraction) / distances)).sum(axis=2)
        widest = width / 2 - grown * radii - _EDGE
        highest = height / 2 - grown * radii - _EDGE
        x = np.clip(centres.real * kept_across, -widest, widest)
        y = np.clip(centres.imag * kept_down, -highest, highest)
        centres = x + 1j * y
    return centres


def _spiral(count: int) -> np.ndarray:
    """Return evenly spread points from the centre outwards, as the seeds of a sunflower. The last is √count away."""
    numbers = np.arange(count)
    angles = numbers * _GOLDEN_ANGLE
    return np.sqrt(numbers)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass
class _ThemeDisc:
    row: Row
    x: float
    y: float
    radius: float

    def __post_init__(self) -> None:
        self.colour = theme_colour(self.row["rank"])
        spacing = _SLOT / math.sqrt(math.pi)
        count = max(1, int((max(0, self.radius - 6) / spacing) ** 2))
        self.slots = _spiral(count) * spacing + (self.x, self.y)

    def mark(self) -> Disc:
        name = self.row["text"]
        ranks = (self.row["rank"],)
        target = Target("theme", name)
        return Disc(
            self.x, self.y, self.radius, self.colour, opacity=0.11, ranks=ranks, tip=visible(name), target=target
        )


@dataclass
class _Canvas:
    """Gives out places for items, and remembers which are taken."""

    drawing: Drawing
    strengths: defaultdict[str, float]
    boxes: list[Box] = field(default_factory=list)
    places: dict[str, Point] = field(default_factory=dict)
    points: list[Disc] = field(default_factory=list)

    def add_name(self, disc: _ThemeDisc) -> None:
        """Write the leading item as the theme's name, as large as it fits."""
        item = disc.row["items"][0]
        target = Target("theme", disc.row["text"])
        for size, lines in _ways_to_write(visible(item), disc.radius):
            if self._add_labelled(disc, item, lines, size, target, overhang=20):
                return

    def add_named_items(self, disc: _ThemeDisc) -> None:
        most = int(disc.radius**2 / 850)
        spacing = disc.radius / math.sqrt(len(disc.row["items"]))  # a theme with room to spare uses it
        size = 12 if spacing > 40 else 10.5
        for item in disc.row["items"][1 : 1 + most]:
            lines = wrapped(visible(item), 20, most_lines=2)
            self._add_labelled(disc, item, lines, size, Target("item", item), 3, apart=max(0, 0.8 * (spacing - 22)))

    def add_other_items(self, disc: _ThemeDisc) -> None:
        """Spread the items that have no label over the room that is left."""
        free = disc.slots[self._is_free(disc.slots, 5, 5)]
        if not len(free):
            return
        left_over = [item for item in disc.row["items"][:_MOST_POINTS] if item not in self.places]
        room = np.hypot(*(free - (disc.x, disc.y)).T)  # from the nearest point so far
        room = np.minimum(room, 1.6 * (disc.radius - room) + _SLOT)
        for item in left_over:
            best = room.argmax()
            if room[best] < 1.3 * _SLOT:
                break
            x, y = free[best]
            self._add_point(disc, item, x, y, 3.6)
            room = np.minimum(room, np.hypot(*(free - free[best]).T))

    def _add_labelled(
        self,
        disc: _ThemeDisc,
        item: str,
        lines: list[str],
        size: float,
        target: Target,
        overhang: float,
        apart: float = 0,
    ) -> bool:
        """Put an item's point, with its label below, as near the centre as there is room. Tell whether there was.

        The label may pass the disc's edge by `overhang`, and stays `apart` from others if it can.
        """
        is_name = target.kind == "theme"
        line_height = 1.25 * size
        radius = 6 if is_name else 4.4
        half_width = 0.53 * max(text_width(line, size, is_name) for line in lines) + 2  # small type runs wide
        half_height = radius + line_height * len(lines) / 2 + 2
        offsets = abs(disc.slots - (disc.x, disc.y))
        inside = np.hypot(offsets[:, 0] + 0.9 * half_width, offsets[:, 1] + half_height) <= disc.radius + overhang
        on_paper = abs(disc.slots[:, 0] - self.drawing.width / 2) + half_width <= self.drawing.width / 2
        if is_name:
            inside |= offsets.sum(axis=1) < 0.5 * disc.radius
        slots = disc.slots[inside & on_paper]
        slots = slots[self._is_free(slots, half_width, half_height)]
        if not len(slots):
            return False
        roomy = self._is_free(slots, half_width + apart, half_height + apart)
        x, y = slots[roomy.argmax()].tolist()
        top = y - half_height
        self.boxes.append((x - half_width, top, x + half_width, y + half_height))
        self._add_point(disc, item, x, top + radius + 1, radius)
        for number, line in enumerate(lines):
            middle = top + 2 * radius + 2 + line_height * (number + 0.5)
            colour = disc.colour if is_name else "ink"
            tip = visible(target.name)
            ranks = (disc.row["rank"],)
            label = Label(x, middle, line, "middle", colour, size, is_name, True, ranks=ranks, tip=tip, target=target)
            self.drawing.labels.append(label)
        return True

    def _add_point(self, disc: _ThemeDisc, item: str, x: float, y: float, largest: float) -> None:
        """A point grows with the item's ties."""
        strongest = self.strengths[disc.row["items"][0]] or 1
        radius = largest * (0.6 + 0.4 * math.sqrt(min(1, self.strengths[item] / strongest)))
        ranks = (disc.row["rank"],)
        self.places[item] = (x, y)
        self.points.append(
            Disc(x, y, radius, disc.colour, opacity=0.85, ranks=ranks, tip=visible(item), target=Target("item", item))
        )

    def _is_free(self, slots: np.ndarray, sideways: float, upright: float) -> np.ndarray:
        """Tell for each slot whether a box around it meets none of the labels."""
        left, top, right, bottom = np.array(self.boxes).reshape(-1, 4).T
        x, y = slots[:, :1], slots[:, 1:]
        meets = (x + sideways > left) & (x - sideways < right) & (y + upright > top) & (y - upright < bottom)
        return ~meets.any(axis=1)


def _ways_to_write(name: str, radius: float) -> Iterator[tuple[float, list[str]]]:
    """Yield sizes and lines for a theme's name, the best first: whole in ever smaller type, then ever more cut."""
    for size in range(min(18, int(9 + radius / 9)), 9, -1):
        letters = max(9, int(1.9 * radius / text_width("n", size, bold=True)))
        lines = wrapped(name, letters, most_lines=3)
        if " ".join(lines).replace("- ", "-") == name:
            yield size, lines
    for letters, most_lines in ((18, 2), (12, 2), (8, 1), (4, 1)):
        yield 10, wrapped(name, letters, most_lines)


def _tie_lines(ties: Sequence[Tie], places: dict[str, Point], rank_of: dict[str, int]) -> list[Line]:
    drawn = sorted((tie for tie in ties if tie.first in places and tie.second in places), key=lambda tie: -tie.weight)
    within = [tie for tie in drawn if rank_of[tie.first] == rank_of[tie.second]][:_MOST_TIES_WITHIN]
    between = [tie for tie in drawn if rank_of[tie.first] != rank_of[tie.second]][:_MOST_TIES_BETWEEN]
    lines = []
    for group, bend, opacity in ((between, 0.14, 0.5), (within, 0, 0.3)):
        for first, second, weight in group:
            strength = math.sqrt(weight / group[0].weight)
            ranks = tuple(sorted({rank_of[first], rank_of[second]}))
            colour = "neutral" if len(ranks) > 1 else theme_colour(ranks[0])
            points = _arc(places[first], places[second], bend)
            lines.append(Line(points, colour, 0.5 + 2 * strength, opacity=opacity * (0.5 + strength / 2), ranks=ranks))
    return lines


def _arc(start: Point, end: Point, bend: float) -> list[Point]:
    if not bend:
        return [start, end]
    across, down = end[0] - start[0], end[1] - start[1]
    points = []
    for along in np.linspace(0, 1, 17).tolist():
        aside = 2 * bend * along * (1 - along)
        points.append((start[0] + across * along - down * aside, start[1] + down * along + across * aside))
    return points
