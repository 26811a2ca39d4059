"""Takes any rig through its calisthenic, and records what its meshes and its deforming bones do."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
import walla
from mathutils import Euler
from numpy.typing import NDArray

# How far an IK target is moved each way, as a share of the length of its chain.
TARGET_REACH = 0.25
# A property with a wider range than this has no range of its own.
WIDEST = 1000
# A combination bends a bone at most this many times as far as any one control does.
OVERBEND = 1.6


@dataclass
class Control:
    """A bone's "turn" or "shift" along an axis, or one of its properties."""

    bone: Any
    kind: str
    key: Any
    values: tuple[float, float, float]


def _limits(bone: Any, kind: str, axis: str) -> tuple[float, float] | None:
    for own in bone.constraints:
        if own.type == kind and own.enabled and own.owner_space == "LOCAL":
            flags = [f"use_limit_{axis}"] if kind == "LIMIT_ROTATION" else [f"use_min_{axis}", f"use_max_{axis}"]
            if all(getattr(own, flag) for flag in flags):
                return min(getattr(own, f"min_{axis}"), 0), max(getattr(own, f"max_{axis}"), 0)
    return None


def _chains(rig: Any) -> dict[str, float]:
    """The length of the chain that each bone carries an IK target of."""
    lengths: dict[str, float] = {}
    for bone in rig.pose.bones:
        for own in bone.constraints:
            if own.type == "IK" and own.target == rig and own.subtarget in rig.pose.bones:
                chain, target = [bone, *bone.parent_recursive][: own.chain_count or None], rig.pose.bones[own.subtarget]
                for carrier in [target, *target.parent_recursive]:
                    lengths[carrier.name] = sum(link.length for link in chain)
    return lengths


def controls_of(rig: Any, reach: float) -> list[Control]:
    """All that an animator can move: what is not locked, on the bones that are not hidden."""
    found, chains = [], _chains(rig)
    for bone in rig.pose.bones:
        shelves = bone.bone.collections
        if bone.hide or (shelves and not any(shelf.is_visible_effectively for shelf in shelves)):
            continue
        for at, axis in enumerate("xyz"):
            if not bone.lock_rotation[at]:
                least, most = _limits(bone, "LIMIT_ROTATION", axis) or (-reach, reach)
                found.append(Control(bone, "turn", at, (least, 0, most)))
            far = TARGET_REACH * chains.get(bone.name, 0)
            least, most = _limits(bone, "LIMIT_LOCATION", axis) or (-far, far)
            if not bone.lock_location[at] and not bone.bone.use_connect:
                found.append(Control(bone, "shift", at, (least, 0, most)))
        for key in (key for key, value in bone.items() if isinstance(value, float)):
            said = bone.id_properties_ui(key).as_dict()
            if said["soft_max"] - said["soft_min"] <= WIDEST:
                values = min(said["soft_min"], bone[key]), bone[key], max(said["soft_max"], bone[key])
                found.append(Control(bone, "property", key, values))
    return [control for control in found if control.values[0] < control.values[2]]


def pose(rig: Any, controls: list[Control], values: Any) -> None:
    """Every other control is at rest."""
    moves = {bone.name: {"turn": [0.0] * 3, "shift": [0.0] * 3} for bone in rig.pose.bones}
    for control, value in zip(controls, values, strict=True):
        if control.kind == "property":
            control.bone[control.key] = float(value)
        else:
            moves[control.bone.name][control.kind][control.key] = float(value)
    for bone in rig.pose.bones:
        order = bone.rotation_mode if len(bone.rotation_mode) == 3 else "XYZ"
        basis = Euler(moves[bone.name]["turn"], order).to_matrix().to_4x4()
        basis.translation = moves[bone.name]["shift"]
        bone.matrix_basis = basis
    rig.update_tag()


@contextmanager
def unanimated(rig: Any, controls: list[Control]) -> Iterator[None]:
    """Takes a rig's actions off it, and then puts back those and its pose."""
    channels = "location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale"
    held = [(bone, name, tuple(getattr(bone, name))) for bone in rig.pose.bones for name in channels]
    data, position = rig.animation_data, rig.data.pose_position
    played = (data.action, data.action_slot, data.use_nla) if data else None
    try:
        rig.data.pose_position = "POSE"
        if played:
            data.action, data.use_nla = None, False
        yield
    finally:
        pose(rig, controls, [control.values[1] for control in controls])
        for bone, name, value in held:
            setattr(bone, name, value)
        rig.data.pose_position = position
        if played:
            data.action, slot, data.use_nla = played
            if slot:
                data.action_slot = slot


def points_of(meshes: list[Any], count: int | None = None) -> NDArray[np.float32]:
    """In the world, with all modifiers. There have to be `count`, if that is given."""
    graph, found = bpy.context.evaluated_depsgraph_get(), []
    for thing in (mesh.evaluated_get(graph) for mesh in meshes):
        points, world = np.empty((len(thing.data.vertices), 3), np.float32), np.array(thing.matrix_world, np.float32)
        thing.data.vertices.foreach_get("co", points.ravel())
        found.append(points @ world[:3, :3].T + world[:3, 3])
    if count not in (None, now := sum(map(len, found))):
        raise walla.Error(
            f"these meshes go from {count} to {now} vertices as the rig moves; turn off what remeshes them"
        )
    return np.concatenate(found)


def places_of(rig: Any, names: list[str]) -> list[Any]:
    """Some bones in the world, with no scale."""
    own, places = rig.evaluated_get(bpy.context.evaluated_depsgraph_get()), []
    for name in names:
        shift, turn, _ = (own.matrix_world @ own.pose.bones[name].matrix).decompose()
        places.append(turn.to_matrix().to_4x4())
        places[-1].translation = shift
    return places


def _bends(rig: Any, parents: dict[str, str | None]) -> NDArray[np.float64]:
    """Each deforming bone's turn on its parent, as a quaternion."""
    turns = {name: it.to_quaternion() for name, it in zip(parents, places_of(rig, list(parents)), strict=True)}
    return np.array([turns[parent or name].inverted() @ turns[name] for name, parent in parents.items()])


def calisthenic(rig: Any, meshes: list[Any], controls: list[Control], parents: dict[str, str | None]) -> Iterator[None]:
    """Stops at each pose. Controls that move no mesh are left out."""
    resting = np.array([control.values[1] for control in controls])
    pose(rig, controls, resting)
    still, straight = points_of(meshes), _bends(rig, parents)

    def angles(values: NDArray[Any]) -> NDArray[np.float64]:
        pose(rig, controls, values)
        return np.array(2 * np.arccos(np.abs(np.sum(_bends(rig, parents) * straight, axis=1)).clip(0, 1)))

    ranges, furthest = [], np.zeros(len(parents))
    for at, (least, rest, most) in enumerate(control.values for control in controls):
        alone = resting.copy()
        alone[at] = most if most - rest > rest - least else least
        furthest = np.maximum(furthest, angles(alone))
        ranges.append(
            (least, rest, most) if np.abs(points_of(meshes, len(still)) - still).max() > 1e-5 else (rest,) * 3
        )
    if all(least == most for least, _, most in ranges):
        raise walla.Error(f"no control of {rig.name!r} moves these meshes; unhide its controls, or unlock them")
    for values in walla.calisthenic(ranges):
        # Several controls often turn one bone, and together they would wring it as no animator does.
        for share in 1, 0.8, 0.6, 0.45, 0.3:
            if (angles(resting + share * (values - resting)) <= OVERBEND * furthest + 0.1).all():
                break
        yield
