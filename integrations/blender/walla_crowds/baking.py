"""Bakes a rig: its example poses go to a point cache, and a plain twin of its skeleton and meshes to glTF."""

import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import walla
from bpy_extras.anim_utils import action_ensure_channelbag_for_slot
from mathutils import Matrix

from .exercising import calisthenic, controls_of, places_of, points_of, pose, unanimated


class Importing:
    """Blender's glTF importer calls this. It would hold correctives at zero where their keys go below it."""

    def gather_import_mesh_after_hook(self, _source: Any, mesh: Any, _gltf: Any) -> None:
        for key in mesh.shape_keys.key_blocks if mesh.shape_keys else ():
            if key.name.startswith("pose_fix_"):
                key.slider_min = -1


def meshes_of(rig: Any) -> list[Any]:
    """The selected meshes, or else those that are seen and hang from the rig or have it in a modifier."""

    def follows(thing: Any, depth: int) -> bool:
        sources = [thing.parent, *(getattr(own, "object", None) for own in thing.modifiers)]
        return rig in sources or (depth > 0 and any(follows(own, depth - 1) for own in sources if own))

    selected = [thing for thing in bpy.context.selected_objects if thing.type == "MESH"]
    seen = (thing for thing in bpy.context.visible_objects if thing.type == "MESH" and not thing.hide_render)
    return selected or [thing for thing in seen if follows(thing, 4)]


def _parents(rig: Any) -> dict[str, str | None]:
    """Each deforming bone with the nearest above it, parents first. Rigify hangs DEF bones from the ORG twins of others."""
    bones = [bone for bone in rig.data.bones if bone.use_deform] or list(rig.data.bones)
    names, parents = {bone.name for bone in bones}, {}
    for bone in bones:
        above = (name for own in bone.parent_recursive for name in (own.name, own.name.replace("ORG-", "DEF-", 1)))
        below = {own.name for own in [bone, *bone.children_recursive]}
        parents[bone.name] = next((name for name in above if name in names and name not in below), None)
    ordered: dict[str, str | None] = {}
    while parents:
        ready = [name for name, parent in parents.items() if parent not in parents]
        ordered |= {name: parents[name] for name in ready} or {next(iter(parents)): None}
        parents = {name: parent for name, parent in parents.items() if name not in ordered}
    return ordered


def _twin_of(thing: Any) -> Any:
    """A mesh as it is now, in the world, with the shape keys that nothing drives."""
    graph = bpy.context.evaluated_depsgraph_get()
    data = bpy.data.meshes.new_from_object(thing.evaluated_get(graph), preserve_all_data_layers=True, depsgraph=graph)
    data.transform(thing.matrix_world)
    if thing.matrix_world.is_negative:
        data.flip_normals()
    twin, keys = bpy.data.objects.new("twin", data), thing.data.shape_keys
    twin.shape_key_clear()
    twin.vertex_groups.clear()
    driven = {own.data_path for own in keys.animation_data.drivers} if keys and keys.animation_data else set()
    for key in keys.key_blocks[1:] if keys and keys.use_relative else ():
        if key.value == 0 and not key.mute and key.path_from_id("value") not in driven:
            key.value = 1
            points, key.value = points_of([thing]), 0
            if len(points) == len(data.vertices):
                if not data.shape_keys:
                    twin.shape_key_add(name="Basis")
                shape = twin.shape_key_add(name=key.name, from_mix=False)
                shape.data.foreach_set("co", points.ravel())
                shape.value = 0
    return twin


def _armature(parents: dict[str, str | None], rest: list[Any], poses: list[list[Any]]) -> Any:
    """One with a key for each pose."""
    twin = bpy.data.objects.new("twin", bpy.data.armatures.new("twin"))
    bpy.context.scene.collection.objects.link(twin)
    bpy.context.view_layer.objects.active = twin
    bpy.ops.object.mode_set(mode="EDIT")
    for (name, parent), place in zip(parents.items(), rest, strict=True):
        bone = twin.data.edit_bones.new(name)
        bone.tail, bone.parent = (0, 1, 0), parent and twin.data.edit_bones[parent]
        bone.matrix = place
    bpy.ops.object.mode_set(mode="OBJECT")
    action, order = bpy.data.actions.new("poses"), list(parents)
    twin.animation_data_create().action = action
    twin.animation_data.action_slot = action.slots.new("OBJECT", twin.name)
    curves = action_ensure_channelbag_for_slot(action, twin.animation_data.action_slot).fcurves
    for at, (name, parent) in enumerate(parents.items()):
        up = order.index(parent) if parent else None
        carried = [Matrix() if up is None else places[up] @ rest[up].inverted() for places in poses]
        bases = [(above @ rest[at]).inverted() @ places[at] for above, places in zip(carried, poses, strict=True)]
        turns = np.array([basis.to_quaternion() for basis in bases])
        turns[1:] *= np.cumprod(np.where(np.sum(turns[1:] * turns[:-1], axis=1) < 0, -1, 1))[:, None]
        for channel, values in ("location", np.array([it.translation for it in bases])), ("rotation_quaternion", turns):
            for lane in range(values.shape[1]):
                keys = curves.new(twin.pose.bones[name].path_from_id(channel), index=lane).keyframe_points
                keys.add(len(poses))
                keys.foreach_set("co", np.column_stack([np.arange(len(poses)), values[:, lane]]).ravel())
                keys.foreach_set("interpolation", [1] * len(poses))
    return twin


@contextmanager
def _scratch_data() -> Iterator[None]:
    """Removes what is made within it, and puts back the selection and the mode."""
    kinds = bpy.data.objects, bpy.data.meshes, bpy.data.armatures, bpy.data.actions
    before, layer = {own for kind in kinds for own in kind}, bpy.context.view_layer
    active, selected, mode = layer.objects.active, list(bpy.context.selected_objects), bpy.context.object.mode
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        bpy.data.batch_remove([own for kind in kinds for own in kind if own not in before])
        for thing in selected:
            thing.select_set(True)
        layer.objects.active = active
        bpy.ops.object.mode_set(mode=mode)


def _write_twins(folder: Path, armature: Any, twins: dict[Any, Any]) -> None:
    """The meshes go to an OBJ too, which keeps their vertices in the order of the point cache."""
    with (folder / "rest.obj").open("w") as file:
        first = 1
        for data in (twin.data for twin in twins.values()):
            file.writelines("v {:.7g} {:.7g} {:.7g}\n".format(*vertex.co) for vertex in data.vertices)
            file.writelines(f"f {' '.join(str(first + at) for at in face.vertices)}\n" for face in data.polygons)
            first += len(data.vertices)
    for thing in bpy.context.selected_objects:
        thing.select_set(False)
    armature.select_set(True)
    # The exporter names meshes after their objects, so the twins borrow their names.
    names = {thing: thing.name for thing in twins}
    try:
        for thing, twin in twins.items():
            thing.name = "baking"
            twin.name, twin.parent = names[thing], armature
            bpy.context.scene.collection.objects.link(twin)
            twin.vertex_groups.new(name=armature.data.bones[0].name).add(range(len(twin.data.vertices)), 1, "REPLACE")
            twin.modifiers.new("skin", "ARMATURE").object = armature
            twin.select_set(True)
        choices = {"export_animation_mode": "ACTIVE_ACTIONS", "export_force_sampling": False}
        bpy.ops.export_scene.gltf(filepath=str(folder / "twin.glb"), use_selection=True, **choices)
    finally:
        for thing, twin in twins.items():
            twin.name = "twin"
            thing.name = names[thing]


def _action(rig: Any) -> Iterator[None]:
    """Stops at each frame of a rig's action."""
    scene, action = bpy.context.scene, rig.animation_data and rig.animation_data.action
    now = scene.frame_current
    try:
        for frame in range(int(action.frame_range[0]), int(action.frame_range[1]) + 1) if action else ():
            scene.frame_set(frame)
            yield
    finally:
        scene.frame_set(now)


def bake(rig: Any, to: Path, reach: float, with_action: bool, **options: Any) -> dict[str, Any]:
    """Gives the figures of `walla.bake`, which takes the `options`. The scene is left as it was."""
    meshes, parents, controls = meshes_of(rig), _parents(rig), controls_of(rig, reach)
    if not meshes or not parents:
        raise walla.Error(f"{rig.name!r} moves no mesh; select the meshes to bake, and then the rig")
    names, poses, count = list(parents), [], len(points_of(meshes))
    with tempfile.TemporaryDirectory() as scratch, _scratch_data():
        folder, render = Path(scratch), bpy.context.scene.render
        with (folder / "poses.pc2").open("wb") as cache:

            def record(stops: Iterator[None]) -> None:
                for _ in stops:
                    cache.write(points_of(meshes, count).astype("<f4").tobytes())
                    poses.append(places_of(rig, names))

            cache.seek(32)
            if with_action:
                record(_action(rig))
            with unanimated(rig, controls):
                record(calisthenic(rig, meshes, controls, parents))
                pose(rig, controls, [control.values[1] for control in controls])
                rest, twins = places_of(rig, names), {thing: _twin_of(thing) for thing in meshes}
            cache.seek(0)
            cache.write(struct.pack("<12siiffi", b"POINTCACHE2", 1, count, 0, 1, len(poses)))
        _write_twins(folder, _armature(parents, rest, poses), twins)
        files = {"skeleton": folder / "twin.glb", "rest": folder / "rest.obj"}
        space = {"units": 1, "up": "Z", "fps": render.fps / render.fps_base}
        return walla.bake(folder / "poses.pc2", to, **files, **space, **options)
