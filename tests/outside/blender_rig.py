"""Renders a shot with a live rig, before and after a lattice swells its head: blender_rig.py BODY SHOT."""

import json
import sys
from pathlib import Path

import bpy
import numpy as np
import walla
from walla.blender import Rig

body, shot = sys.argv[1], walla.Shot(sys.argv[2])
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=body, disable_bone_shape=True)
armature = next(thing for thing in bpy.data.objects if thing.type == "ARMATURE")
meshes, moves = [thing for thing in bpy.data.objects if thing.type == "MESH"], {}
rig = Rig(armature)


def render(name):
    def watched(subject):
        before = np.concatenate([mesh.points for mesh in subject.meshes])
        rig(subject)
        move = np.linalg.norm(np.concatenate([mesh.points for mesh in subject.meshes]) - before, axis=1)
        moves.setdefault(name, {})[subject.id] = [float(move.max()), float(move[before[:, 1] < 1.1].max())]

    shot.render(shot.work / name, 20, deformer=watched, above=60)


shot.render(shot.work / "skinned", 20)
render("plain")
top = max((thing.matrix_world @ vertex.co).z for thing in meshes for vertex in thing.data.vertices)
lattice = bpy.data.objects.new("swell", bpy.data.lattices.new("swell"))
bpy.context.scene.collection.objects.link(lattice)
lattice.location, lattice.scale, lattice.data.points_w = (0, 0, top - 0.15), (0.6, 0.6, 0.3), 4
lattice.data.interpolation_type_u = lattice.data.interpolation_type_v = lattice.data.interpolation_type_w = "KEY_LINEAR"
for point in lattice.data.points:
    if point.co.z > min(other.co.z for other in lattice.data.points):
        point.co_deform = 2.2 * point.co.x, 2.2 * point.co.y, point.co.z
for thing in meshes:
    thing.modifiers.new("swell", "LATTICE").object = lattice
    thing.modifiers.move(len(thing.modifiers) - 1, 0)
render("swollen")
Path(shot.work, "moves.json").write_text(json.dumps(moves))
