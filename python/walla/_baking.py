"""Rig baking."""

import json
import os
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from walla import _native
from walla._crowd import warn


def bake(poses: str | PathLike[str], to: str | PathLike[str], **options: Any) -> dict[str, Any]:
    """Bakes as `walla bake` does, and gives its figures.

    The options are its flags, as in `bones=20` or `lock_weights=["head"]`. `units` is in metres, and `smooth` a number.
    """
    up = options.pop("up", None)
    figures, said = _native.bake(poses, to, json.dumps(options, default=os.fspath), up)
    warn(said, 3)
    return dict(json.loads(figures))


def calisthenic(controls: Sequence[tuple[float, float, float]], combinations: int | None = None) -> NDArray[np.float32]:
    """A row for each pose, with a value for each control. A control is its least, its value at rest, and its most.

    The first pose is at rest. Then each control goes to both its ends alone, with combinations in between.
    """
    return np.array(_native.calisthenic(controls, combinations), np.float32)
