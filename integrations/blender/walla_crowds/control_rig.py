"""Plays a promotion's clips on the rig that they were animated on: each as its own action, on a track of its own."""

import math
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
import walla
from mathutils import Matrix, Vector
from walla.blender import similarity

from .showing import Z_UP

LANES = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3}
# A loop's time jumps back over this many frames, and slopes are measured over as many.
INSTANT = 0.02


def restore(rig: Any, hero: dict[str, Any], rest: list[Any]) -> None:
    """Also stands the rig in the root's space. Nothing is changed if it lacks a bone or an action."""
    shared = [(rig.data.bones.get(joint["name"]), own) for joint, own in zip(hero["joints"], rest, strict=True)]
    pairs = np.array([(bone.head_local, own.translation) for bone, own in shared if bone])
    if len(pairs) < 3:
        raise walla.Error(f"{rig.name!r} has no bones called as the joints of {hero['body']!r} are")
    if missing := sorted({clip["name"] for clip in hero["clips"] if not _action(clip)}):
        raise walla.Error(f"this file has no actions for the clips {missing}: clear Control Rig to promote the body")
    rig.matrix_basis = Matrix(similarity(pairs[:, 0], pairs[:, 1]).tolist())
    data, images = rig.animation_data_create(), {}
    for track in data.nla_tracks:
        track.mute = True
    if data.action:
        data.action.use_fake_user = True
    for at, clip in enumerate(hero["clips"]):
        image = clip["name"], clip["mirrored"]
        if image not in images:
            images[image] = _image(rig, clip)
        end = hero["clips"][at + 1]["fade"][1] if at + 1 < len(hero["clips"]) else hero["frames"][1]
        # The run under a blend shows for as long as any later one is still fading in.
        end = max([end, *(later["fade"][1] for later in hero["clips"][at + 1 : at + 3] if later["fade"][0] < end)])
        _strip(data.nla_tracks.new(), images[image], clip, (clip["fade"][0] if at else hero["frames"][0] - 1, end + 1))


def _action(clip: dict[str, Any]) -> Any:
    """Exporters put an object's name before an action's, or after it."""
    take = clip["source"]["take"].rsplit("|")[-1] if clip["source"] else ""
    found = [action for action in bpy.data.actions if take == action.name or take.startswith(action.name + "_")]
    return max(found, key=lambda action: len(action.name), default=None)


def _frames(clip: dict[str, Any]) -> list[float]:
    """The action's frames at the clip's start and at its end."""
    (first, last), (start, end) = _action(clip).frame_range, clip["source"]["take_seconds"]
    return [first + (own - start) * (last - first) / (end - start or 1) for own in clip["source"]["seconds"]]


def _curves(action: Any) -> list[Any]:
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    return [curve for bag in bags for curve in bag.fcurves]


def _image(rig: Any, clip: dict[str, Any]) -> Any:
    """The action itself, unless it has to be mirrored or has travel to take off."""
    travels = any(any(place) or heading for _, place, heading in clip["source"]["travel"])
    if not clip["mirrored"] and not travels:
        return _action(clip)
    action = _action(clip).copy()
    action.name, action.use_fake_user = f"{_action(clip).name} {'mirrored' if clip['mirrored'] else 'in place'}", False
    if clip["mirrored"]:
        _mirror(rig, action)
    keyed = {curve.data_path for curve in _curves(action) if len({it.co.y for it in curve.keyframe_points}) > 1}
    moving = {bone for bone in rig.pose.bones if any(bone.path_from_id(lane) in keyed for lane in LANES)}
    for bone in moving if travels else ():
        if not moving.intersection(bone.parent_recursive):
            _take_off(rig, bone, action, clip)
    return action


def _mirror(rig: Any, action: Any) -> None:
    bones, curves = rig.pose.bones, [(curve.data_path, curve) for curve in _curves(action)]
    across = rig.matrix_basis.inverted() @ Matrix.Scale(-1, 4, (1, 0, 0)) @ rig.matrix_basis
    for bone in bones:
        twin, own = bones.get(bpy.utils.flip_name(bone.name), bone), bone.path_from_id()
        image = twin.bone.matrix_local.inverted() @ across @ bone.bone.matrix_local
        signs = [math.copysign(1, image[axis][axis]) for axis in range(3)]
        turns = [-sign for sign in signs]
        by_lane = {".location": signs, ".rotation_euler": turns, ".rotation_quaternion": [1, *turns]}
        for path, curve in (it for it in curves if it[0].startswith(own)):
            curve.data_path = twin.path_from_id() + path.removeprefix(own)
            sign = by_lane.get(path.removeprefix(own), [1] * (curve.array_index + 1))[curve.array_index]
            for point in curve.keyframe_points:
                for end in point.co, point.handle_left, point.handle_right:
                    end.y *= sign


def _take_off(rig: Any, bone: Any, action: Any, clip: dict[str, Any]) -> None:
    """Puts a world-space control's keys in the locomotion root's space."""
    turn = "rotation_quaternion" if bone.rotation_mode == "QUATERNION" else "rotation_euler"
    found = {(curve.data_path, curve.array_index): curve for curve in _curves(action)}
    lanes = [(lane, at) for lane in ("location", turn) for at in range(LANES[lane])]
    curves, (first, last) = [found.get((bone.path_from_id(lane), at)) for lane, at in lanes], _frames(clip)
    times = [own[0] for own in clip["source"]["travel"]]
    course = np.array([[*place, heading] for _, place, heading in clip["source"]["travel"]]).T
    take_from_bone = Z_UP.inverted() @ rig.matrix_basis @ bone.bone.matrix_local

    def rooted(frame: float) -> Any:
        own = [
            it.evaluate(frame) if it else getattr(bone, lane)[at] for it, (lane, at) in zip(curves, lanes, strict=True)
        ]
        rotation = getattr(bone, turn).copy()
        rotation[:] = own[3:]
        *place, heading = (np.interp((frame - first) / (last - first) * clip["duration"], times, it) for it in course)
        travel = Matrix.Translation(place) @ Matrix.Rotation(heading, 4, "Y")
        basis = take_from_bone.inverted() @ travel.inverted() @ take_from_bone
        basis @= Matrix.LocRotScale(Vector(own[:3]), rotation, None)
        new = basis.to_quaternion() if len(own) == 7 else basis.to_euler(bone.rotation_mode, rotation)
        if len(own) == 7 and new.dot(rotation) < 0:
            new.negate()
        return np.array([*basis.translation, *new])

    points = [(lane, point) for lane, curve in enumerate(curves) if curve for point in curve.keyframe_points]
    values = [[rooted(point.co.x + by)[lane] for by in (-INSTANT, 0, INSTANT)] for lane, point in points]
    for (_, point), (before, value, after) in zip(points, values, strict=True):
        point.handle_left_type = point.handle_right_type = "FREE"
        point.co.y = value
        for handle, near in (point.handle_left, before), (point.handle_right, after):
            handle.y = value + (near - value) / INSTANT * abs(handle.x - point.co.x)


def _times(clip: dict[str, Any], frames: tuple[float, float]) -> Iterator[tuple[float, float]]:
    """Frames, each with the clip's second that it shows. Straight lines join them."""
    knots, duration = clip["time_map"], clip["duration"]
    ends = [frames[0], *(min(max(knot["frame"], frames[0]), frames[1]) for knot in knots[1:]), frames[1]]
    for knot, start, end in zip(knots, ends, ends[1:], strict=False):
        opening, closing = (knot["seconds"] + (own - knot["frame"]) * knot["pace"] for own in (start, end))
        laps = range(math.floor(opening / duration), math.floor(closing / duration) + 1) if clip["looped"] else [0]
        for lap in laps if start < end else ():
            inside = max(opening, lap * duration), min(closing, (lap + 1) * duration)
            if inside[0] >= inside[1]:
                yield start, min(max(opening - lap * duration, 0), duration)
                continue
            yield start + (inside[0] - opening) / knot["pace"], inside[0] - lap * duration
            early = min(INSTANT * knot["pace"], (inside[1] - inside[0]) / 2)
            yield start + (inside[1] - early - opening) / knot["pace"], inside[1] - early - lap * duration


def _strip(track: Any, action: Any, clip: dict[str, Any], frames: tuple[float, float]) -> None:
    track.name, strip, (first, last) = (
        clip["name"],
        track.strips.new(clip["name"], math.floor(frames[0]), action),
        _frames(clip),
    )
    strip.frame_end, strip.extrapolation = frames[1], "NOTHING"
    strip.use_animated_time = strip.use_animated_influence = True
    times = [(frame, first + (last - first) * seconds / clip["duration"]) for frame, seconds in _times(clip, frames)]
    fade = (
        list(zip(clip["fade"], (0, 1), strict=True))
        if frames[0] == clip["fade"][0] < clip["fade"][1]
        else [(frames[0], 1)]
    )
    for path, keys, ease in ("strip_time", times, "LINEAR"), ("influence", fade, "BEZIER"):
        points = strip.fcurves.find(path).keyframe_points
        points.clear()
        for frame, value in keys:
            points.insert(frame, value).interpolation = ease
