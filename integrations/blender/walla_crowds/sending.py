"""Sends a set, curves, a camera and heroes to a shot, as a second shot that includes it. The first is never changed."""

import math
import tomllib
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import walla
from numpy.typing import NDArray

from .promoting import write
from .showing import Z_UP_FROM_Y_UP

ENDING = ".blender.toml"
# A curve gets a point about this often, and is this wide unless it has a bevel. Metres.
SPACING, WIDTH = 1.0, 2.0


def _sent(shot: Path) -> tuple[Path, dict[str, Any]]:
    """The second shot and its table. What was sent before stays, unless it is sent again."""
    path = shot if shot.name.endswith(ENDING) else shot.with_name(shot.stem + ENDING)
    return path, tomllib.loads(path.read_text("utf-8")) if path.exists() else {"include": [shot.name]}


def _name_part(text: str) -> str:
    """As Walla puts a text in a file's name: it leads to no other folder, and no two texts collide."""
    return "".join(own if own.isalnum() or own in " _-" else "%" + own.encode().hex("%").upper() for own in text)


def send_back(shot: Path, settings: Any, roots: dict[str, Any]) -> Path:
    """Makes an edit of each promoted agent."""
    path, table = _sent(shot)
    table["edit"] = [edit for edit in table.get("edit", []) if "hero" not in edit or edit["agents"][0] not in roots]
    for agent, root in roots.items():
        file = path.with_suffix(f".{_name_part(agent)}.glb")
        write(root, file)
        choices = {"step_around": settings.step_around, "asset": settings.is_asset}
        table["edit"].append({"agents": [agent], "hero": file.name} | {key: True for key in choices if choices[key]})
    return walla.Shot.build(path, table).path


def send(shot: Path, scene: Any, things: list[Any], shot_from_world: NDArray[Any]) -> Path:
    path, table = _sent(shot)
    to_shot = shot_from_world[:3, :3] @ Z_UP_FROM_Y_UP
    meshes, curves, cameras = ([it for it in things if it.type == kind] for kind in ("MESH", "CURVE", "CAMERA"))
    if not meshes + curves + cameras or len(cameras) > 1:
        raise walla.Error("select the meshes of a set, some curves, or one camera")
    for curve in curves:
        table.setdefault("region", {})[curve.name] = _strip(curve, to_shot)
    for camera in cameras:
        table["camera"] = _camera(scene, camera, to_shot)
        table.setdefault("render", {})["size"] = [scene.render.resolution_x, scene.render.resolution_y]
    if meshes:
        name = path.with_suffix(".glb")
        table["set"] = {"mesh": name.name, "units": "m", "up": "Y"}
        _export(meshes, name)
    return walla.Shot.build(path, table).path


def _export(meshes: list[Any], path: Path) -> None:
    others = [thing for thing in bpy.context.selected_objects if thing not in meshes]
    for thing in others:
        thing.select_set(False)
    try:
        bpy.ops.export_scene.gltf(filepath=str(path), use_selection=True, export_apply=True)
    finally:
        for thing in others:
            thing.select_set(True)


def _rounded(values: NDArray[Any]) -> Any:
    return (np.round(values.astype(np.float64), 5) + 0.0).tolist()


def _strip(curve: Any, to_shot: NDArray[Any]) -> dict[str, Any]:
    if len(curve.data.splines) != 1:
        raise walla.Error(f"the curve {curve.name!r} has {len(curve.data.splines)} splines, and a path is one")
    line = bpy.data.objects.new("line", curve.data.copy())
    line.data.bevel_depth, line.data.extrude, line.data.bevel_object, line.data.dimensions = 0, 0, None, "3D"
    points = np.array([curve.matrix_world @ vertex.co for vertex in line.to_mesh().vertices])
    bpy.data.curves.remove(line.data)
    if len(points) < 2:
        raise walla.Error(f"the curve {curve.name!r} needs two points or more")
    if curve.data.splines[0].use_cyclic_u:
        points = np.vstack([points, points[:1]])
    along = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    stops = np.linspace(0, along[-1], max(math.ceil(along[-1] / SPACING), 4) + 1)
    even = np.stack([np.interp(stops, along, axis) for axis in points.T], 1)
    width = 2 * curve.data.bevel_depth * curve.matrix_world.median_scale or WIDTH
    return {"curve": _rounded(even @ to_shot.T), "width": round(width * float(np.linalg.norm(to_shot[0])), 5)}


def _camera(scene: Any, camera: Any, to_shot: NDArray[Any]) -> dict[str, Any]:
    """Keys on every frame, since only those override the keys of the shot's own camera."""
    lens, now = camera.data, scene.frame_current
    if lens.type != "PERSP":
        raise walla.Error(f"Walla's cameras are perspective ones, and {camera.name!r} is not")
    keys: dict[str, list[Any]] = {"position": [], "look_at": [], "roll": [], "focal_length": []}
    roll = 0.0
    for frame in range(scene.frame_start - 1, scene.frame_end + 2):
        scene.frame_set(frame)
        right, _, back = np.array(camera.matrix_world.to_quaternion().to_matrix()).T
        position, level = np.array(camera.matrix_world.translation), np.cross([0, 0, 1], back)
        level = level if np.linalg.norm(level) > 1e-6 else np.array([1, 0, 0])
        lean = math.degrees(math.atan2(right @ np.cross(back, level), right @ level))
        roll += (lean - roll + 180) % 360 - 180
        values = to_shot @ position, to_shot @ (position - 10 * back), np.array(roll), np.array(lens.lens)
        for own, value in zip(keys.values(), values, strict=True):
            own.append([frame, _rounded(value)])
    scene.frame_set(now)
    table = {key: own[0][1] if all(it[1] == own[0][1] for it in own) else {"keys": own} for key, own in keys.items()}
    is_tall = scene.render.resolution_y > scene.render.resolution_x
    is_vertical = lens.sensor_fit == "VERTICAL" or (lens.sensor_fit == "AUTO" and is_tall)
    side = lens.sensor_height if lens.sensor_fit == "VERTICAL" else lens.sensor_width
    return table | {
        "film_fit": "vertical" if is_vertical else "horizontal",
        "film_height" if is_vertical else "film_width": side,
        "film_offset": [lens.shift_x * side, lens.shift_y * side],
    }
