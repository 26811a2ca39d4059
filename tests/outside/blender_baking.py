"""Builds a rig that no crowd could run, bakes it with the extension, and puts both in a shot: ZIP BODY SHOT."""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy as np

archive, body, shot = sys.argv[1], sys.argv[2], Path(sys.argv[3])
scene, seen = bpy.context.scene, {}
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
bpy.ops.import_scene.gltf(filepath=body, disable_bone_shape=True, merge_vertices=True)
rig = next(thing for thing in scene.objects if thing.type == "ARMATURE")
skin = max((thing for thing in scene.objects if thing.type == "MESH"), key=lambda it: len(it.data.vertices))

# A belly that a lattice pushes out as the spine bends forward, volume kept at the joints, and smoothing over both.
cage = bpy.data.objects.new("cage", bpy.data.lattices.new("cage"))
scene.collection.objects.link(cage)
cage.data.points_u = cage.data.points_v = cage.data.points_w = 5
cage.location, cage.scale = (0, 0, 1.1), (0.7, 0.7, 0.7)
cage.shape_key_add(name="Basis")
swell = cage.shape_key_add(name="swell")
swell.data[2 * 25 + 1 * 5 + 2].co.y -= 0.5
driver = swell.driver_add("value").driver
bend = driver.variables.new()
bend.type, driver.expression = "TRANSFORMS", "var"
bend.targets[0].id, bend.targets[0].bone_target = rig, "spine_02"
bend.targets[0].transform_type, bend.targets[0].transform_space = "ROT_X", "LOCAL_SPACE"
skin.modifiers[0].use_deform_preserve_volume = True
skin.modifiers.new("belly", "LATTICE").object = cage
skin.modifiers.move(1, 0)
skin.modifiers.new("mush", "CORRECTIVE_SMOOTH").iterations = 8
for name in "calf_l", "calf_r":
    knee = rig.pose.bones[name].constraints.new("LIMIT_ROTATION")
    knee.owner_space, knee.use_limit_x, knee.min_x, knee.max_x = "LOCAL", True, -math.radians(100), math.radians(100)
    rig.pose.bones[name].lock_rotation = False, True, True
rig.pose.bones["head"].rotation_quaternion = 0.9, 0.1, 0, 0
rig.pose.bones["head"].keyframe_insert("rotation_quaternion", frame=1)


def state():
    names = [sorted(own.name for own in kind) for kind in (bpy.data.objects, bpy.data.meshes, bpy.data.actions)]
    chosen = [thing.name for thing in bpy.context.selected_objects], bpy.context.object.name, bpy.context.mode
    return names, chosen, rig.animation_data.action.name, [list(bone.rotation_quaternion) for bone in rig.pose.bones]


bpy.ops.object.select_all(action="DESELECT")
rig.select_set(True)
bpy.context.view_layer.objects.active = rig
bpy.ops.object.mode_set(mode="POSE")
before = state()
bpy.ops.walla.bake(filepath=str(shot.with_name("baked.glb")))
seen["unchanged"] = state() == before

grid = skin.modifiers.new("grid", "REMESH")
grid.voxel_size = 0.1
try:
    bpy.ops.walla.bake(filepath=str(shot.with_name("remeshed.glb")), reach=0.5)
except RuntimeError as error:
    seen["refusal"] = str(error)
skin.modifiers.remove(grid)
seen["unchanged"] &= state() == before

walla = __import__("walla.blender")
rig.animation_data_clear()
live, errors = walla.blender.Rig(rig), {"baked": [], "linear": []}


def compare(subject):
    """The baked body in the crowd, and the rig's plain skin, beside the whole rig in the same pose."""
    mesh = max(subject.meshes, key=lambda own: len(own.points))
    baked, posed = mesh.points.copy(), {}
    for is_whole in False, True:
        skin.modifiers["Armature"].use_deform_preserve_volume = is_whole
        skin.modifiers["mush"].show_viewport = skin.modifiers["belly"].show_viewport = is_whole
        live(subject)
        posed[is_whole] = mesh.points.copy()
    for name, points in ("baked", baked), ("linear", posed[False]):
        errors[name].append(float(np.mean(np.sum((points - posed[True]) ** 2, 1))))


for frame in 10, 40:
    walla.Shot(shot).render(shot.with_name("frames"), frame, draft=True, deformer=compare, above=1)
seen |= {name: 1e3 * math.sqrt(np.mean(squares)) for name, squares in errors.items()} | {"poses": len(errors["baked"])}

bpy.ops.object.mode_set(mode="OBJECT")
bpy.ops.import_scene.gltf(filepath=str(shot.with_name("baked.glb")), disable_bone_shape=True)
scene.frame_set(40)
graph = bpy.context.evaluated_depsgraph_get()
things = [thing.evaluated_get(graph) for thing in bpy.context.selected_objects if thing.type == "MESH"]
np.save(shot.with_name("played.npy"), [it.matrix_world @ vertex.co for it in things for vertex in it.data.vertices])
seen["lowest"] = min(key.value for keys in bpy.data.shape_keys for key in keys.key_blocks if "pose_fix" in key.name)
shot.with_name("seen.json").write_text(json.dumps(seen))
