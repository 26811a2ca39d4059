"""Promotes an agent in Blender, animates it and sends it back, as an animator would: blender_hero.py ZIP SHOT RIGGED.

RIGGED is a second shot, whose body and walk this makes on a control rig.
"""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy as np
from mathutils import Quaternion, Vector

archive, shot, rigged = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
folder, scene, seen, FRAMES = shot.parent, bpy.context.scene, {}, (1, 17, 30, 48)
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)


def save(name, rig):
    frames = []
    for frame in FRAMES:
        scene.frame_set(frame)
        graph, lists = bpy.context.evaluated_depsgraph_get(), []
        for thing in (thing.evaluated_get(graph) for thing in rig.children if thing.type == "MESH"):
            points, world = np.empty((len(thing.data.vertices), 3), "f4"), np.array(thing.matrix_world)
            thing.data.vertices.foreach_get("co", points.ravel())
            lists.append(points @ world[:3, :3].T + world[:3, 3])
        frames.append(np.concatenate(lists))
    np.save(folder / name, frames)


def shown():
    return sum(len(thing.data.vertices) for thing in scene.walla.crowd.objects)


def at(rig, name):
    return list(rig.matrix_world @ rig.pose.bones[name].head)


scene.walla.path = str(shot)
bpy.ops.walla.load()
scene.cursor.location, whole = sys.modules["walla"].open(folder / "out/passing.walla").bounds(1)[2].mean(0), shown()
scene.cursor.location = scene.cursor.location.x, -scene.cursor.location.z, scene.cursor.location.y
bpy.ops.walla.pick()
bpy.ops.walla.promote()
rig = bpy.context.view_layer.objects.active
seen["agent"], seen["left_out"] = scene.walla.agent, whole - shown()
seen["tracks"] = [(track.name, track.strips[0].blend_type) for track in rig.animation_data.nla_tracks]
(bag,) = (bag for bag in bpy.data.actions["near_2 keys"].layers[0].strips[0].channelbags if len(bag.fcurves) > 50)
seen["knee"] = [key.co.x for key in bag.fcurves.find('pose.bones["LeftLowerLeg"].rotation_quaternion').keyframe_points]
save("promoted", rig)
scene.walla.shows_simulation = False
save("muted", rig)
scene.walla.shows_simulation = True

# He crouches over planted feet, lifts a hand by its goal, and gets a bump on his head.
scene.frame_set(30)
seen["before"] = {name: at(rig, name) for name in ("LeftFoot", "RightHand", "Hips")}
for name, offset in ("goal.right_hand", (0, 0, 0.15)), ("Hips", (0, 0, -0.1)):
    bone = rig.pose.bones[name]
    for frame in 10, 30:
        scene.frame_set(frame)
        if frame == 30:
            moved = bone.matrix.copy()
            moved.translation += Vector(offset) / rig.matrix_world.median_scale
            bone.matrix = moved
        bone.keyframe_insert("location")
skin = max(
    (thing for thing in rig.children if thing.type == "MESH"), key=lambda it: max(v.co.z for v in it.data.vertices)
)
if not skin.data.shape_keys:
    skin.shape_key_add(name="Basis")
bump, top = skin.shape_key_add(name="bump", from_mix=False), max(vertex.co.z for vertex in skin.data.vertices)
for point in bump.data:
    point.co.z += max(point.co.z - top + 0.04, 0)
for frame, value in (10, 0), (30, 1):
    bump.value = value
    bump.keyframe_insert("value", frame=frame)
scene.frame_set(30)
seen["after"] = {name: at(rig, name) for name in seen["before"]}
save("animated", rig)
bpy.ops.walla.send_back()
seen["sent"] = scene.walla.path

# A rig whose legs reach for IK controls, with a walk keyed on those.
bpy.ops.wm.read_homefile(use_empty=True)
scene = bpy.context.scene
bpy.ops.import_scene.gltf(filepath=sys.argv[4], disable_bone_shape=True)
rig = next(thing for thing in bpy.data.objects if thing.type == "ARMATURE")
bpy.context.view_layer.objects.active = rig
bpy.ops.object.mode_set(mode="EDIT")
for side in "lr":
    rig.data.edit_bones[f"calf_{side}"].tail = ankle = rig.data.edit_bones[f"foot_{side}"].head
    control = rig.data.edit_bones.new(f"ik_foot.{side.upper()}")
    control.head, control.tail, control.use_deform = ankle, ankle + Vector((0, 0.1, 0)), False
bpy.ops.object.mode_set(mode="OBJECT")
for phase, side in enumerate("lr"):
    control, reach = rig.pose.bones[f"ik_foot.{side.upper()}"], rig.pose.bones[f"calf_{side}"].constraints.new("IK")
    reach.target, reach.subtarget, reach.chain_count, reach.use_stretch = rig, control.name, 2, False
    calf = rig.pose.bones[f"calf_{side}"]
    calf.rotation_quaternion = Quaternion(calf.bone.matrix_local.to_3x3().inverted() @ Vector((1, 0, 0)), 0.8)
    calf.keyframe_insert("rotation_quaternion", frame=0)
    for frame in range(0, 25, 2):
        along = (frame / 24 + phase / 2) % 1
        # Each foot stands for half of the cycle, while the body goes on at a metre a second.
        ahead = 0.25 - along if along <= 0.5 else along - 0.75
        control.location = 0, -frame / 24 - ahead, 0.1 * max(-math.sin(2 * math.pi * along), 0)
        control.keyframe_insert("location", frame=frame)
hips = rig.pose.bones["pelvis"]
for frame in range(0, 25, 6):
    hips.location = hips.bone.matrix_local.to_3x3().inverted() @ Vector((0, -frame / 24, -0.07 + 0.002 * (frame % 12)))
    hips.keyframe_insert("location", frame=frame)
rig.animation_data.action.name = "Walk"
for curve in rig.animation_data.action.layers[0].strips[0].channelbags[0].fcurves:
    for key in curve.keyframe_points:
        key.interpolation = "LINEAR"
bpy.ops.export_scene.gltf(filepath=str(rigged.with_suffix(".glb")), export_materials="NONE", export_morph=False)
scene.walla.path, scene.walla.rig, seen["rigged"] = str(rigged), rig, {}
bpy.ops.walla.load()
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "rig.blend"))
crowd, by_image = sys.modules["walla"].open(folder / "out/rigged.walla"), {}
for agent in crowd.agents:
    crowd.promote(agent, folder / "any.json")
    by_image[json.loads((folder / "any.json").read_text())["clips"][0]["mirrored"]] = agent
for agent in by_image.values():
    bpy.ops.wm.open_mainfile(filepath=str(folder / "rig.blend"))
    scene = bpy.context.scene
    scene.walla.agent, rig = agent, scene.walla.rig
    bpy.ops.walla.promote()
    actions = [track.strips[0].action for track in rig.animation_data.nla_tracks if not track.mute]
    joints = []
    for frame in FRAMES:
        scene.frame_set(frame)
        joints.append({name: at(rig, name) for name in ("pelvis", "foot_l", "foot_r", "head")})
    curves = actions[0].layers[0].strips[0].channelbags[0].fcurves
    keys = len(curves.find('pose.bones["ik_foot.L"].location', index=1).keyframe_points)
    seen["rigged"][agent] = {"actions": [action.name for action in actions], "keys": keys, "joints": joints}
bpy.ops.walla.send_back()
save("rig", rig)
(folder / "seen.json").write_text(json.dumps(seen))
