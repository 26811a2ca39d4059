"""Hangs a skirt on a person, and simulates it with Blender's cloth: skirt.py PERSON.glb JOINT FOLDER."""

import math
import sys
from pathlib import Path

import bpy
import numpy as np
from point_files import write_obj, write_pc2

AROUND, DOWN = 48, 16


def main(person: str, joint: str, folder: Path) -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=person)
    scene = bpy.context.scene
    rig = next(thing for thing in scene.objects if thing.type == "ARMATURE")
    body = max((thing for thing in scene.objects if thing.type == "MESH"), key=lambda it: len(it.data.vertices))
    x, y, z = rig.data.bones[joint].head_local
    # Hands would catch in it.
    legs = [vertex.index for vertex in body.data.vertices if vertex.co.z < z + 0.1 and abs(vertex.co.x - x) < 0.3]
    body.vertex_groups.new(name="legs").add(legs, 1, "REPLACE")
    body.modifiers.new("legs", "MASK").vertex_group = "legs"
    body.modifiers.new("body", "COLLISION")
    body.collision.thickness_outer, body.collision.cloth_friction = 0.008, 0
    rest = np.array(
        [
            (x + wide * math.cos(turn), y + 0.8 * wide * math.sin(turn), z + 0.1 - 0.58 * share)
            for share in np.linspace(0, 1, DOWN)
            for wide in [0.175 + 0.2 * share**0.7]
            for turn in np.linspace(0, math.tau, AROUND, endpoint=False)
        ]
    )
    ring = [(at, (at + 1) % AROUND) for at in range(AROUND)]
    faces = [
        [a + row, a + row + AROUND, b + row + AROUND, b + row]
        for row in range(0, len(rest) - AROUND, AROUND)
        for a, b in ring
    ]
    skirt = bpy.data.objects.new("skirt", bpy.data.meshes.new("skirt"))
    skirt.data.from_pydata(rest.tolist(), [], faces)
    scene.collection.objects.link(skirt)
    skirt.parent = rig
    skirt.vertex_groups.new(name=joint).add(range(len(rest)), 1, "REPLACE")
    skirt.vertex_groups.new(name="waist").add(range(2 * AROUND), 1, "REPLACE")
    skirt.modifiers.new("skin", "ARMATURE").object = rig
    cloth = skirt.modifiers.new("cloth", "CLOTH")
    cloth.settings.vertex_group_mass, cloth.settings.quality, cloth.collision_settings.distance_min = "waist", 10, 0.008
    cloth.settings.air_damping, cloth.settings.bending_stiffness = 0.2, 2
    first, last = (round(frame) for frame in rig.animation_data.action.frame_range)
    cloth.point_cache.frame_start, cloth.point_cache.frame_end = first, last
    poses = []
    for frame in range(first, last + 1):
        scene.frame_set(frame)
        own = skirt.evaluated_get(bpy.context.evaluated_depsgraph_get())
        poses.append([own.matrix_world @ vertex.co for vertex in own.data.vertices])
    y_up = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    write_obj(folder / "skirt.obj", rest @ y_up, faces)
    write_pc2(folder / "skirt.pc2", np.array(poses) @ y_up)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
