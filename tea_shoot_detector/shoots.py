"""The one result type."""

import dataclasses
import enum
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

GRADES = ("bud", "one_leaf", "two_leaves")


class Withheld(enum.IntEnum):
    """Why a shoot has no pose."""

    NOTHING = 0
    NO_DEPTH = 1
    AT_IMAGE_EDGE = 2
    NOT_A_SHOOT = 3
    UNCERTAIN = 4
    UNWANTED_GRADE = 5
    UNWANTED_LENGTH = 6
    DEPTH_OUT_OF_STEP = 7
    NO_TRANSFORM = 8
    DUPLICATE = 9
    OUT_OF_RANGE = 10
    OUTSIDE_WORKSPACE = 11
    STALE = 12


# For each optional array: one row's shape, and the value that stands for "not known".
_UNKNOWN: dict[str, tuple[tuple[int, ...], Any]] = {
    "class_ids": ((), 0),
    "ids": ((), -1),
    "pick_uv": ((2,), np.nan),
    "pick_xyz": ((3,), np.nan),
    "rotations": ((3, 3), np.nan),
    "covariances": ((6, 6), np.nan),
    "lengths": ((), np.nan),
    "radii": ((), np.nan),
    "grade_ids": ((), -1),
    "withheld": ((), Withheld.NO_DEPTH),
}


@dataclass(frozen=True)
class Shoots:
    """The shoots of one image, as parallel arrays. What is not known is NaN.

    Box edges run from 0 to the image's size. `pick_uv` counts as camera matrices do, with the
    first pixel's centre at 0. Lengths are in metres.
    """

    boxes: NDArray  # (N, 4) x1, y1, x2, y2
    scores: NDArray  # (N,)
    classes: tuple[str, ...]  # the names that class_ids index
    class_ids: NDArray  # (N,)
    ids: NDArray  # (N,) the same for one shoot from frame to frame; -1 when not tracked
    pick_uv: NDArray  # (N, 2) the cut point in the image
    pick_xyz: NDArray  # (N, 3) the cut point
    rotations: NDArray  # (N, 3, 3) columns: toward free space, sideways, toward the tip
    covariances: NDArray  # (N, 6, 6) of position, then of turns about the frame's axes
    lengths: NDArray  # (N,) from the cut point to the top, along the axis
    radii: NDArray  # (N,) how far the leaves reach from the axis
    grade_ids: NDArray  # (N,) into GRADES; -1 before picking
    withheld: NDArray  # (N,) a Withheld

    def __post_init__(self) -> None:
        rows = {"boxes": (4,), "scores": (), **{name: row for name, (row, _) in _UNKNOWN.items()}}
        for name, row in rows.items():
            if getattr(self, name).shape != (len(self), *row):
                raise ValueError(f"{name} is {getattr(self, name).shape}, not {(len(self), *row)}")

    @classmethod
    def from_boxes(
        cls,
        boxes: NDArray,
        scores: NDArray,
        classes: tuple[str, ...] = ("shoot",),
        **known: NDArray,
    ) -> "Shoots":
        unknown = {
            name: np.full((len(boxes), *row), blank) for name, (row, blank) in _UNKNOWN.items()
        }
        return cls(boxes, scores, classes, **{**unknown, **known})

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, rows: NDArray | slice) -> "Shoots":
        names = ("boxes", "scores", *_UNKNOWN)
        return self.replace(**{name: getattr(self, name)[rows] for name in names})

    def replace(self, **arrays: Any) -> "Shoots":
        return dataclasses.replace(self, **arrays)

    @property
    def class_names(self) -> list[str]:
        return [self.classes[index] for index in self.class_ids]

    @property
    def has_pose(self) -> NDArray:
        return self.withheld == Withheld.NOTHING

    @property
    def axes(self) -> NDArray:
        """(N, 3) unit vectors along each shoot, toward its tip."""
        return self.rotations[:, :, 2]

    @property
    def grades(self) -> list[str | None]:
        return [GRADES[index] if index >= 0 else None for index in self.grade_ids]

    @property
    def uncertainties(self) -> NDArray:
        """(N,) the root of the cut point's expected squared error."""
        return np.sqrt(np.trace(self.covariances[:, :3, :3], axis1=1, axis2=2))

    def pickable(self) -> "Shoots":
        """The shoots that have a pose, most certain first."""
        posed = self[self.has_pose]
        return posed[np.argsort(posed.uncertainties, kind="stable")]

    def withholding(self, reason: Withheld, rows: NDArray | bool = True) -> "Shoots":
        """Take the poses of `rows` away. A shoot keeps the first reason that it was given."""
        losing = self.has_pose & rows
        if not losing.any():
            return self
        arrays = {"withheld": np.where(losing, reason, self.withheld)}
        for name in ("pick_xyz", "rotations", "covariances", "lengths", "radii"):
            arrays[name] = getattr(self, name).copy()
            arrays[name][losing] = np.nan
        return self.replace(**arrays)

    def transformed(self, matrix: NDArray) -> "Shoots":
        """The same shoots in another frame; `matrix` (4, 4) takes points there."""
        turn = matrix[:3, :3]
        both = np.kron(np.eye(2), turn)
        return self.replace(
            pick_xyz=self.pick_xyz @ turn.T + matrix[:3, 3],
            rotations=turn @ self.rotations,
            covariances=both @ self.covariances @ both.T,
        )
