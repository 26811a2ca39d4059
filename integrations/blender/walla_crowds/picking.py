"""Finds the agent that is meant."""

from typing import Any

import numpy as np
import walla

from .showing import Z_UP_FROM_Y_UP


def nearest(crowd: walla.Crowd, frame: float, origin: Any, way: Any = (0, 0, 0)) -> str:
    """The first agent whose box a ray meets. With none, or no ray, it is the one whose middle is nearest."""
    origin, way = (Z_UP_FROM_Y_UP @ np.array(own) for own in (origin, way))
    boxes = crowd.bounds(frame) - origin
    if np.isnan(boxes).all():
        raise walla.Error(f"nobody is there at frame {frame}")
    middles, sides = boxes.mean(1), np.sort(boxes / np.where(way == 0, 1e-12, way), axis=1)
    enters, leaves = sides[:, 0].max(1), sides[:, 1].min(1)
    is_met = (enters <= leaves) & (leaves > 0) & way.any()
    apart = np.linalg.norm(middles - np.outer(np.maximum(middles @ way, 0), way), axis=1)
    return crowd.agents[int(np.nanargmin(np.where(is_met, enters, np.nan) if is_met.any() else apart))]
