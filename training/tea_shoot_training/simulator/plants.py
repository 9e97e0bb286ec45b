"""Grows a patch of bush: woody twigs with mature leaves, and the new growth on them."""

import dataclasses
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.geometry import across, any_across, unit
from tea_shoot_detector.settings import Settings
from tea_shoot_training.simulator.organs import (
    ALONG,
    NO_SHOOT,
    LeafForm,
    Organs,
    Tissue,
    leaf_grids,
    tube_grids,
)

UP = np.array([0.0, 0.0, 1.0])
CUT_OFFSET = Settings.cut_offset
LEAF_TURN = np.radians(150)  # from one leaf to the next, round the stem
MAX_LEAN = np.radians(45)


@dataclass(frozen=True)
class Habit:
    """How one bush grows. Lengths are in metres."""

    twigs_per_m2: float
    leaf_length: float
    leaf_width_share: float
    vigour: float  # 0: buds just breaking among old leaves; 1: a tall flush of young leaves
    shoot_size: float  # 0 to 1, within each grade's range
    openness: float  # 0: young leaves rolled and upright; 1: flat and spreading
    bluntness: float
    plucked_share: float
    side_shoot_share: float
    dome: float  # the table falls by this times the squared radius

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Habit":
        vigour = rng.choice([rng.uniform(0, 0.3), rng.uniform(0.2, 1)], p=[0.35, 0.65])
        return cls(
            twigs_per_m2=rng.uniform(420, 850),
            leaf_length=rng.uniform(0.058, 0.092),
            leaf_width_share=rng.uniform(0.33, 0.48),
            vigour=vigour,
            shoot_size=np.clip(vigour + rng.normal(0.05, 0.2), 0, 1),
            openness=rng.random(),
            bluntness=rng.uniform(0.2, 1),
            plucked_share=rng.uniform(0.05, 0.4),
            side_shoot_share=rng.uniform(0, 0.3) * (1 - vigour),
            dome=rng.uniform(0, 0.4),
        )


@dataclass(frozen=True)
class Bush:
    organs: Organs
    grades: NDArray  # (S,) leaves under the bud
    landmarks: NDArray  # (S, 3, 3) cut point, node and bud tip
    radius: float

    def swayed(self, time: float, amplitude: float) -> "Bush":
        """Gusts run across the table, and move the tops most."""

        def moved(points: NDArray) -> NDArray:
            x, y, z = np.moveaxis(points, -1, 0)
            reach = amplitude * (1 + z / 0.25).clip(0) ** 2
            along_x = np.sin(7.0 * time - 14 * x + 9 * y) + 0.4 * np.sin(13.0 * time + 41 * y)
            along_y = 0.6 * np.sin(5.3 * time + 17 * x + 12 * y)
            return points + np.stack([reach * along_x, reach * along_y, 0 * z], axis=-1)

        organs = dataclasses.replace(self.organs, vertices=moved(self.organs.vertices))
        return dataclasses.replace(self, organs=organs, landmarks=moved(self.landmarks))


@dataclass(frozen=True)
class Stems:
    """Gently bent lines, measured from `origins` along `headings`."""

    origins: NDArray
    headings: NDArray
    bends: NDArray
    first_turns: NDArray

    @classmethod
    def through(
        cls, rng: np.random.Generator, origins: NDArray, headings: NDArray, bend: float
    ) -> "Stems":
        bends = np.cross(headings, rng.normal(0, bend, origins.shape))
        return cls(origins, headings, bends, rng.uniform(0, 2 * np.pi, len(origins)))

    def at(self, distances: NDArray) -> NDArray:
        along = distances[..., None]
        return self.origins + self.headings * along + self.bends * along**2

    def tangents(self, distances: NDArray) -> NDArray:
        return unit(self.headings + 2 * self.bends * distances[:, None])

    def branching(self, distances: NDArray, rank: float | NDArray, angles: NDArray) -> NDArray:
        """Where the leaf of this rank heads, at `angles` from the stem."""
        tangents = self.tangents(distances)
        first = across(any_across(self.headings), tangents)
        turns = (self.first_turns + rank * LEAF_TURN)[:, None]
        outward = first * np.cos(turns) + np.cross(tangents, first) * np.sin(turns)
        return tangents * np.cos(angles)[:, None] + outward * np.sin(angles)[:, None]

    def tubes(self, start: NDArray, end: NDArray, radii: NDArray) -> NDArray:
        centres = self.at(start + (end - start) * ALONG[:, None])
        return tube_grids(centres.transpose(1, 0, 2), radii)


def grow_bush(rng: np.random.Generator, habit: Habit, radius: float) -> Bush:
    """A round patch whose twigs end near z = 0."""
    wood, bases, headings, on_tip = _grow_twigs(rng, habit, radius)
    flush = _Flush(rng, habit, bases, headings, on_tip)
    organs = Organs.joined([*wood, *flush.stalks(), *flush.lower_leaves(), *flush.shoots()])
    return Bush(organs, flush.grades[flush.intact], flush.landmarks()[flush.intact], float(radius))


def _grow_twigs(
    rng: np.random.Generator, habit: Habit, radius: float
) -> tuple[list[Organs], NDArray, NDArray, NDArray]:
    """Last season's growth; and where new growth starts, its heading, and whether on a tip."""
    count = int(habit.twigs_per_m2 * np.pi * radius**2)
    spread, bearing = radius * np.sqrt(rng.random(count)), rng.uniform(0, 2 * np.pi, count)
    sunk = rng.exponential(0.028, count)
    height = rng.normal(0.015, 0.012, count) - sunk - habit.dome * spread**2
    tips = np.column_stack([spread * np.cos(bearing), spread * np.sin(bearing), height])
    lean = (rng.normal(0, 0.27, (count, 3)) + tips * habit.dome * 1.5) * (1, 1, 0)
    twigs = Stems.through(rng, tips, unit(UP + lean), bend=0.7)
    radii = rng.uniform(0.0009, 0.0015, (count, 1)) * (2 - ALONG) * (ALONG < 1)
    organs = [Organs.of(twigs.tubes(np.full(count, -0.2), np.zeros(count), radii), Tissue.WOOD)]
    organs.append(_withered_scraps(rng, tips[rng.random(count) < rng.uniform(-0.1, 0.15)]))
    starts = [(twigs.at(np.full(count, -0.008))[sunk < 0.05], twigs.headings[sunk < 0.05])]
    distances = np.full(count, -0.01)
    for rank in range(5):
        nodes = twigs.at(distances)
        turn = rank + rng.normal(0, 0.2, count)
        headings = twigs.branching(distances, turn, rng.normal(1.25, 0.26, count))
        form = LeafForm(
            length=habit.leaf_length * rng.uniform(0.55, 1.2, count) * (1 + 0.1 * rank),
            width_share=habit.leaf_width_share * rng.uniform(0.85, 1.2, count),
            fold=rng.uniform(0.05, 0.6, count),
            cup=rng.uniform(-0.45, 0.1, count),
            droop=rng.normal(0.4, 0.3, count),
            bluntness=(habit.bluntness + rng.normal(0, 0.25, count)).clip(0, 1),
            ripple=rng.uniform(0, 0.22, count),
        )
        faces = UP + twigs.headings + rng.normal(0, 0.45, (count, 3))
        youth = rng.uniform(0, 0.4 / (1 + rank), count) ** 1.5
        organs.append(Organs.of(leaf_grids(rng, nodes, headings, faces, form), Tissue.LEAF, youth))
        sprouting = (rng.random(count) < habit.side_shoot_share) & (sunk - distances < 0.08)
        starts.append((nodes[sprouting], unit(twigs.headings + 0.45 * headings)[sprouting]))
        distances = distances - rng.uniform(0.012, 0.032, count) * (1 + 0.2 * rank)
    bases, headings = (np.vstack(part) for part in zip(*starts, strict=True))
    return organs, bases, headings, np.arange(len(bases)) < len(starts[0][0])


def _withered_scraps(rng: np.random.Generator, bases: NDArray) -> Organs:
    """What frost and the last plucking left on the twigs: shoot-sized, but dead."""
    length, droop = rng.uniform(0.008, 0.03, len(bases)), rng.normal(1, 1, len(bases))
    form = LeafForm(
        length, width_share=0.4, fold=0.7, cup=0.5, droop=droop, bluntness=1, ripple=0.9
    )
    headings, faces = unit(UP + rng.normal(0, 0.8, (2, *bases.shape)))
    return Organs.of(leaf_grids(rng, bases, headings, faces, form), Tissue.WOOD)


class _Flush:
    """This season's growth: a green stalk with young leaves, ending in a shoot or a stub."""

    def __init__(
        self,
        rng: np.random.Generator,
        habit: Habit,
        bases: NDArray,
        headings: NDArray,
        on_tip: NDArray,
    ) -> None:
        self.rng, self.habit, self.count = rng, habit, len(bases)
        headings = unit(headings + rng.normal(0, 0.16, bases.shape))
        lean = np.minimum(np.arccos(headings[:, 2]), MAX_LEAN)[:, None]
        headings = UP * np.cos(lean) + across(headings, UP) * np.sin(lean)
        self.stems = Stems.through(rng, bases, headings, bend=0.8)
        self.intact = rng.random(self.count) > habit.plucked_share
        self.shoot_ids = np.where(self.intact, np.cumsum(self.intact) - 1, NO_SHOOT)
        self.grades = rng.choice(3, self.count, p=[0.14, 0.46, 0.4])
        size = (habit.shoot_size + rng.normal(0, 0.22, self.count)).clip(0, 1) * (
            0.4 + 0.6 * on_tip
        )
        self.radii = (0.00075 + 0.00055 * size) * self._between(1, 1.15)
        self.bud_lengths = (0.0125 + 0.013 * size) * self._between(0.85, 1.15)
        self.bud_lengths += (self.grades == 0) * 0.002
        self.size = size
        stalk = 0.008 + (0.012 + 0.085 * habit.vigour * on_tip) * self._between(0.25, 1)
        self.cuts = stalk * np.where(self.intact, 1, 0.85)
        self.nodes = self.cuts + CUT_OFFSET
        lower = (self.grades == 2) * (0.003 + 0.013 * size) * self._between(0.5, 1.3)
        self.upper_nodes = self.nodes + lower
        self.bud_bases = self.upper_nodes + (self.grades > 0) * self._between(
            0.0005, 0.002 + 0.004 * size
        )
        self.bud_headings = self.stems.branching(self.bud_bases, 0, self._between(0, 0.22))
        self.bud_curls = np.cross(self.bud_headings, rng.normal(0, 0.08, bases.shape))

    def _between(self, low: float | NDArray, high: float | NDArray) -> NDArray:
        return self.rng.uniform(low, high, self.count)

    def _bud_centres(self) -> NDArray:
        along = ALONG[:, None]
        shape = self.bud_headings[:, None] * along + self.bud_curls[:, None] * along**2
        return self.stems.at(self.bud_bases)[:, None] + self.bud_lengths[:, None, None] * shape

    def landmarks(self) -> NDArray:
        cuts, nodes = self.stems.at(self.cuts), self.stems.at(self.nodes)
        return np.stack([cuts, nodes, self._bud_centres()[:, -1]], axis=1)

    def _leaves(self, distances: NDArray, rank: int, angles: NDArray, form: LeafForm) -> NDArray:
        turn = rank + self.rng.normal(0, 0.2, self.count)
        headings = self.stems.branching(distances, turn, angles)
        faces = across(self.stems.tangents(distances), headings)
        faces = faces + self.rng.normal(0, 0.25, faces.shape)
        return leaf_grids(self.rng, self.stems.at(distances), headings, faces, form)

    def _young_form(self, length: NDArray, unfolded: NDArray) -> LeafForm:
        unfolded = unfolded.clip(0, 1)
        return LeafForm(
            length=length,
            width_share=self.habit.leaf_width_share * self._between(0.85, 1.4),
            fold=(0.9 - 0.55 * unfolded) * self._between(0.5, 1.1),
            cup=self._between(0.1, 0.8) * (1 - unfolded) - 0.2 * unfolded**2,
            droop=self.rng.normal(0.45 * unfolded - 0.08, 0.25),
            bluntness=(self.habit.bluntness + self.rng.normal(0, 0.3, self.count)).clip(0, 1),
            ripple=self._between(0, 0.2),
        )

    def stalks(self) -> list[Organs]:
        radii = self.radii[:, None] * (1.15 - 0.15 * ALONG)
        radii[~self.intact, -1] = 0  # close the stub
        grids = self.stems.tubes(np.zeros(self.count), self.cuts, radii)
        return [Organs.of(grids, Tissue.STALK, self._between(0.55, 0.9))]

    def lower_leaves(self) -> list[Organs]:
        """Bright, open leaves below the cut, which are no part of a shoot; and small scales."""
        organs, habit = [], self.habit
        gap = (0.009 + 0.018 * self.size) * self._between(0.7, 1.4)
        distances = self.cuts - np.where(self.intact, gap, self._between(0.002, 0.012))
        for rank in (2, 3, 4):
            length = (0.024 + 0.02 * self.size + 0.004 * rank) * self._between(0.8, 1.25)
            form = self._young_form(length, self._between(0.7, 1.1))
            grids = self._leaves(distances, rank, self._between(0.7, 1.35), form)
            youth = self._between(0.75, 1.1) * (1.2 - 0.17 * rank)
            organs.append(Organs.of(grids, Tissue.LEAF, youth)[distances > 0.016])
            distances = distances - self._between(0.012, 0.028)
        for rank in (5, 6):
            form = self._young_form(self._between(0.004, 0.011), self._between(0.2, 0.9))
            form = dataclasses.replace(form, width_share=0.55, bluntness=1)
            distances = np.minimum(self._between(0.005, 0.014), self.cuts - 0.002)
            grids = self._leaves(distances, rank, self._between(0.5, 1.2), form)
            present = self.rng.random(self.count) < 0.65 - 0.4 * habit.vigour
            organs.append(Organs.of(grids, Tissue.LEAF, self._between(0.6, 1))[present])
        return organs

    def shoots(self) -> list[Organs]:
        radii = self.radii[:, None]
        stem = self.stems.tubes(self.cuts, self.bud_bases, radii * (1 - 0.1 * ALONG))
        girth = (self.bud_lengths * self._between(0.065, 0.125))[:, None]
        swell = np.sin(np.pi * ALONG**0.85).clip(0) ** 0.7
        bud = tube_grids(self._bud_centres(), np.maximum(girth * swell, 0.9 * radii * (1 - ALONG)))
        organs = [
            Organs.of(stem, Tissue.STALK, 0.95, self.shoot_ids)[self.intact],
            Organs.of(bud, Tissue.BUD, 1, self.shoot_ids)[self.intact],
        ]
        for rank, distances in enumerate([self.upper_nodes, self.nodes]):
            unfolded = 0.4 * self.habit.openness + 0.22 * rank + self._between(-0.1, 0.35)
            length = self.bud_lengths * self._between(0.85, 1.5) * (1 + 0.2 * rank)
            angles = (0.14 + 0.65 * unfolded.clip(0)) * self._between(0.6, 1.35)
            grids = self._leaves(distances, rank, angles, self._young_form(length, unfolded))
            youth = self._between(0.9, 1) - 0.06 * rank
            leaves = Organs.of(grids, Tissue.LEAF, youth, self.shoot_ids)
            organs.append(leaves[self.intact & (self.grades > rank)])
        return organs
