"""An agent as an armature on NLA tracks, with IK goals, under an empty that is its locomotion root."""

import json
import tempfile
from pathlib import Path
from typing import Any

import bpy
import walla
from mathutils import Matrix, Vector

from . import control_rig
from .curves import Layer, quaternion
from .showing import HERO, Z_UP

KEYS, SIMULATION, EDITS = "keys", "simulation", "edits"
# On a goal's bone: how much the limb obeys it.
IK = "ik"


def heroes(scene: Any) -> dict[str, Any]:
    """The roots of those who are promoted, by their IDs."""
    return {thing[HERO]: thing for thing in scene.objects if HERO in thing}


def family(root: Any) -> list[Any]:
    """All that can have tracks under a root."""
    things = [root, *root.children_recursive]
    return things + [it.data.shape_keys for it in things if it.type == "MESH" and it.data.shape_keys]


def promote(scene: Any, crowd: walla.Crowd, agent: str) -> Any:
    """Gives the armature to animate: the scene's control rig, if it names one."""
    if agent in heroes(scene):
        raise walla.Error(f"{agent} is promoted already: delete its root to start again")
    with tempfile.TemporaryDirectory() as folder:
        crowd.promote(agent, Path(folder, "hero.json"))
        hero, rig = json.loads(Path(folder, "hero.json").read_text("utf-8")), scene.walla.rig
        if rig:
            control_rig.restore(rig, hero, _rest(hero))
        else:
            crowd.promote(agent, Path(folder, "hero.glb"))
            rig = _imported(Path(folder, "hero.glb"), hero)
    keys, added, edits = (Layer(f"{agent} {name}", hero["frames"]) for name in (KEYS, SIMULATION, EDITS))
    root = bpy.data.objects.new(f"{agent} root", None)
    root[HERO], root.rotation_mode, root.empty_display_type = agent, "QUATERNION", "ARROWS"
    root.scale, root.empty_display_size, turn = [hero["scale"]] * 3, 0.4, Z_UP.to_quaternion()
    rig.users_collection[0].objects.link(root)
    keys.key(root, "location", hero["root"]["translation"], lambda it: turn @ Vector(it))
    keys.key(root, "rotation_quaternion", hero["root"]["rotation"], lambda it: turn @ quaternion(it) @ turn.inverted())
    placement = rig.matrix_basis.copy()
    rig.parent, rig.matrix_parent_inverse, rig.matrix_basis = root, Matrix(), placement
    guide = None
    if not scene.walla.rig:
        guide = _add_goals(rig, hero)
        _key_bones(rig, hero, keys, added)
        _key_shapes(rig, hero, keys, added)
    for owner in family(root):
        like = rig if owner == guide else None
        keys.play(owner, KEYS, "REPLACE", like)
        added.play(owner, SIMULATION, "ADD" if owner.id_type == "KEY" else "COMBINE", like)
    for owner in root, rig:
        edits.edit(owner)
    return rig


def _rest(hero: dict[str, Any]) -> list[Any]:
    """Each joint's rest matrix, with Z up."""
    matrices: list[Any] = []
    for joint in hero["joints"]:
        local = Matrix.LocRotScale(joint["rest"]["translation"], quaternion(joint["rest"]["rotation"]), None)
        matrices.append((Z_UP if joint["parent"] is None else matrices[joint["parent"]]) @ local)
    return matrices


def _imported(path: Path, hero: dict[str, Any]) -> Any:
    """The armature with its meshes, at rest at the origin. The importer's curves have no tangents, so they go."""
    things, actions = set(bpy.data.objects), set(bpy.data.actions)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    things = set(bpy.data.objects) - things
    rig = next(thing for thing in things if thing.type == "ARMATURE")
    for owner in family(rig):
        owner.animation_data_clear()
    bpy.data.batch_remove([*set(bpy.data.actions) - actions, *(it for it in things if it.type == "EMPTY")])
    rig.parent, rig.matrix_basis, rig.show_in_front, rig.data.display_type = None, Matrix(), True, "STICK"
    if missing := [joint["name"] for joint in hero["joints"] if joint["name"] not in rig.data.bones]:
        raise walla.Error(f"Blender cannot keep the names of the joints {missing}: it needs short and distinct ones")
    return rig


def _add_goals(rig: Any, hero: dict[str, Any]) -> Any:
    """Gives each limb a goal, and gives the hidden twin of the armature that the goals ride on. That plays the same
    tracks with no edits, so a goal that is left alone keeps its hand or foot where the crowd has it."""
    names, rest = [joint["name"] for joint in hero["joints"]], _rest(hero)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    bones = rig.data.edit_bones
    for name, matrix in zip(names, rest, strict=True):
        bones[name].use_connect, bones[name].matrix = False, matrix
    for bone in bones:
        beyond = [child.head - bone.head for child in bone.children if "_twist_" not in child.name]
        way = sum(beyond, Vector()) / max(len(beyond), 1)
        onward = (bone.head - bone.parent.head) / 2 if bone.parent else bone.vector
        bone.tail = bone.head + next((own for own in (way, onward) if own.length > 1e-3), Vector((0, 0, 0.02)))
    for limb in hero["limbs"]:
        lower, end = (bones[names[at]] for at in limb["joints"][-2:])
        lower.tail, parent = end.head, None
        for name in f"follow.{limb['name']}", f"goal.{limb['name']}":
            new = bones.new(name)
            new.head, new.tail, new.roll, new.parent, new.use_deform = end.head, end.tail, end.roll, parent, False
            parent = new
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone in rig.pose.bones:
        bone.rotation_mode, bone.matrix_basis = "QUATERNION", Matrix()
    guide, shape = rig.copy(), bpy.data.objects.get("Walla goal") or bpy.data.objects.new("Walla goal", None)
    guide.name, guide.hide_render, guide.hide_select, shape.empty_display_type = f"{rig.name} guide", True, True, "CUBE"
    rig.users_collection[0].objects.link(guide)
    guide.hide_set(True)
    for limb in hero["limbs"]:
        top, lower, end = (rig.pose.bones[names[limb["joints"][at]]] for at in (0, -2, -1))
        follow, goal = (rig.pose.bones[f"{kind}.{limb['name']}"] for kind in ("follow", "goal"))
        goal[IK], goal.custom_shape, goal.use_custom_shape_bone_size, follow.hide = 1.0, shape, False, True
        goal.custom_shape_scale_xyz = [0.06] * 3
        goal.id_properties_ui(IK).update(min=0.0, max=1.0)
        _constrain(follow, "COPY_TRANSFORMS", guide, end.name)
        reach = _constrain(lower, "IK", rig, goal.name)
        reach.chain_count, reach.use_stretch = len(lower.parent_recursive) - len(top.parent_recursive) + 1, False
        turn = _constrain(end, "COPY_ROTATION" if lower in end.parent_recursive else "COPY_TRANSFORMS", rig, goal.name)
        for constraint in reach, turn:
            driver = constraint.driver_add("influence").driver
            driver.type, target = "SUM", driver.variables.new().targets[0]
            target.id, target.data_path = rig, f'{goal.path_from_id()}["{IK}"]'
    return guide


def _constrain(bone: Any, kind: str, target: Any, name: str) -> Any:
    constraint = bone.constraints.new(kind)
    constraint.target, constraint.subtarget = target, name
    return constraint


def _adds(keys: list[dict[str, Any]], nothing: object) -> bool:
    return any(key["value"] != nothing for key in keys)


def _key_bone(bone: Any, joint: dict[str, Any], matrix: Any, keys: Layer, added: Layer) -> None:
    bone_from_joint = bone.bone.matrix_local.to_quaternion().inverted() @ matrix.to_quaternion()
    bone_from_parent = bone_from_joint @ quaternion(joint["rest"]["rotation"]).inverted()
    back, own, more = bone_from_joint.inverted(), joint["keys"], joint["simulation"]

    def moved(value: list[float]) -> Any:
        return bone_from_parent @ Vector(value)

    keys.key(bone, "location", own["translation"], moved, -moved(joint["rest"]["translation"]))
    keys.key(bone, "rotation_quaternion", own["rotation"], lambda it: bone_from_parent @ quaternion(it) @ back)
    if _adds(more["translation"], [0, 0, 0]):
        added.key(bone, "location", more["translation"], moved)
    if _adds(more["rotation"], [0, 0, 0, 1]):
        added.key(bone, "rotation_quaternion", more["rotation"], lambda it: bone_from_joint @ quaternion(it) @ back)


def _key_bones(rig: Any, hero: dict[str, Any], keys: Layer, added: Layer) -> None:
    for joint, matrix in zip(hero["joints"], _rest(hero), strict=True):
        _key_bone(rig.pose.bones[joint["name"]], joint, matrix, keys, added)


def _key_shapes(rig: Any, hero: dict[str, Any], keys: Layer, added: Layer) -> None:
    shapes = [shape for owner in family(rig) if owner.id_type == "KEY" for shape in owner.key_blocks]
    morphs = {morph["name"]: morph for morph in hero["morphs"]}
    for shape in (shape for shape in shapes if shape.name in morphs):
        shape.slider_min, shape.slider_max = -10, 10
        keys.key(shape, "value", morphs[shape.name]["keys"], lambda it: [it])
        if _adds(morphs[shape.name]["simulation"], 0):
            added.key(shape, "value", morphs[shape.name]["simulation"], lambda it: [it])


def write(root: Any, path: Path) -> None:
    """Bakes all that shows under a root, over the scene's frames."""
    layer = bpy.context.view_layer
    if layer.objects.active and layer.objects.active.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    shown = {root, *(thing for thing in root.children_recursive if not thing.hide_select)}
    for thing in layer.objects:
        thing.select_set(thing in shown)
    bpy.ops.export_scene.gltf(
        filepath=str(path),
        use_selection=True,
        export_materials="NONE",
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
        export_anim_slide_to_zero=False,
        export_optimize_animation_size=False,
    )
