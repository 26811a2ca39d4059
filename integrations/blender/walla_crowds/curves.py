"""A promotion's curves as F-curves, and its actions on NLA tracks."""

from collections.abc import Callable, Sequence
from typing import Any

import bpy
from bpy_extras.anim_utils import action_ensure_channelbag_for_slot
from mathutils import Quaternion

Keys = list[dict[str, Any]]
EASES = {"step": "CONSTANT", "linear": "LINEAR", "cubic": "BEZIER"}
# Blender's straight line between two rotations is no great arc, which shows beyond this angle. Radians.
SMALL_TURN = 0.1


def quaternion(value: Sequence[float]) -> Any:
    return Quaternion((value[3], *value[:3]))


class Layer:
    """One action, with a slot for each thing that it moves."""

    def __init__(self, name: str, frames: Sequence[int]) -> None:
        self.action = bpy.data.actions.new(name)
        self.action.use_frame_range, self.action.frame_start, self.action.frame_end = True, frames[0] - 1, frames[1] + 1
        self._slots: dict[Any, Any] = {}

    def slot(self, owner: Any) -> Any:
        if owner not in self._slots:
            self._slots[owner] = self.action.slots.new(owner.id_type, owner.name)
        return self._slots[owner]

    def key(
        self,
        target: Any,
        attribute: str,
        keys: Keys,
        linear: Callable[[Any], Any],
        offset: Sequence[float] = (0, 0, 0, 0),
    ) -> None:
        """Keys an attribute. Values and slopes go through `linear`, and values then gain `offset`."""
        bag = action_ensure_channelbag_for_slot(self.action, self.slot(target.id_data))
        rows = [[linear(key[part]) for part in ("value", "in", "out")] for key in keys]
        for lane in range(len(rows[0][0])):
            curve = bag.fcurves.new(target.path_from_id(attribute), index=lane, group_name=target.name)
            curve.keyframe_points.add(len(keys))
            for at, (point, key, row) in enumerate(zip(curve.keyframe_points, keys, rows, strict=True)):
                frame, value, after = key["frame"], row[0][lane] + offset[lane], min(at + 1, len(keys) - 1)
                early, late = (abs(keys[other]["frame"] - frame) / 3 or 1 / 3 for other in (max(at - 1, 0), after))
                is_wide = len(row[0]) == 4 and abs(row[0].dot(rows[after][0])) < 1 - SMALL_TURN**2 / 8
                point.interpolation = "BEZIER" if is_wide and key["ease"] == "linear" else EASES[key["ease"]]
                point.handle_left_type = point.handle_right_type = "FREE"
                point.co = frame, value
                point.handle_left = frame - early, value - early * row[1][lane]
                point.handle_right = frame + late, value + late * row[2][lane]
                if key["in"] == key["out"]:
                    point.handle_left_type = point.handle_right_type = "ALIGNED"

    def play(self, owner: Any, track: str, blend: str, like: Any = None) -> None:
        """Puts it on a new track. `like` is another whose curves the owner plays."""
        if (like or owner) in self._slots:
            new = owner.animation_data_create().nla_tracks.new()
            new.name, strip = track, new.strips.new(track, int(self.action.frame_start), self.action)
            strip.action_slot, strip.blend_type = self._slots[like or owner], blend

    def edit(self, owner: Any) -> None:
        """Makes it the action that new keys go in, on top of the tracks."""
        data = owner.animation_data_create()
        data.action, data.action_blend_type = self.action, "COMBINE"
        data.action_slot = self.slot(owner)
