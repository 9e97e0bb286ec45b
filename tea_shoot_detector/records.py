"""Shoots as the plain values of the JSON Lines output."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tea_shoot_detector.shoots import Shoots, Withheld


def to_records(shoots: Shoots) -> list[dict[str, Any]]:
    columns = {
        "box": _rounded(shoots.boxes, 2),
        "score": _rounded(shoots.scores, 4),
        "class": shoots.class_names,
        "pick_uv": _rounded(shoots.pick_uv, 2),
        "pick_xyz": _rounded(shoots.pick_xyz, 5),
        "axis": _rounded(shoots.axes, 5),
        "id": shoots.ids.tolist(),
        "grade": shoots.grades,
        "length": _rounded(shoots.lengths, 4),
        "covariance": _rounded(shoots.covariances[:, :3, :3], 10),
        "withheld": [Withheld(why).name.lower() if why else None for why in shoots.withheld],
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _rounded(values: NDArray, digits: int) -> list[Any]:
    is_known = np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
    rows = values.astype(float).round(digits).tolist()
    return [row if known else None for row, known in zip(rows, is_known, strict=True)]
