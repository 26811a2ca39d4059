"""The peer of `dynamics.py`. It prints the CPU seconds of a frame of one cloth skirt, and of one ragdoll."""

import math
import time
from typing import Any

import bpy

FRAMES, DOLLS, BONES, AROUND, DOWN = 72, 20, 14, 18, 9


def played() -> float:
    start = time.process_time()
    for frame in range(1, FRAMES + 1):
        bpy.context.scene.frame_set(frame)
    return (time.process_time() - start) / FRAMES


def skirt() -> float:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    for side in -1, 1:
        bpy.ops.mesh.primitive_cylinder_add(vertices=12, radius=0.07, depth=0.9, location=(0.09 * side, 0, 0.45))
        leg = bpy.context.object
        leg.modifiers.new("leg", "COLLISION")
        for frame in range(1, FRAMES, 12):
            leg.location.y = 0.12 * side * (-1) ** (frame // 12)
            leg.keyframe_insert("location", frame=frame)
    turns = [math.tau * step / AROUND for step in range(AROUND)]
    rows = [(0.2 + 0.01 * row, 0.95 - 0.06 * row) for row in range(DOWN)]
    points = [(wide * math.cos(turn), wide * math.sin(turn), z) for wide, z in rows for turn in turns]
    beside = [(at, at - at % AROUND + (at + 1) % AROUND) for at in range(AROUND * (DOWN - 1))]
    mesh = bpy.data.meshes.new("skirt")
    mesh.from_pydata(points, [], [(a, b, b + AROUND, a + AROUND) for a, b in beside])
    cloth = bpy.data.objects.new("skirt", mesh)
    bpy.context.scene.collection.objects.link(cloth)
    cloth.vertex_groups.new(name="waist").add(list(range(AROUND)), 1, "REPLACE")
    modifier = cloth.modifiers.new("cloth", "CLOTH")
    modifier.settings.vertex_group_mass, modifier.collision_settings.use_self_collision = "waist", True
    return played()


def ragdolls() -> float:
    """Chains of as many capsules and limited joints as a ragdoll has, which fall on a floor."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.mesh.primitive_cube_add(size=40, location=(0, 0, -20))
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    for doll in range(DOLLS):
        below: Any = None
        for bone in range(BONES):
            x, y, z = doll % 5 * 1.3 + 0.02 * bone, doll // 5 * 1.3, 0.3 + 0.2 * bone
            bpy.ops.mesh.primitive_cylinder_add(vertices=6, radius=0.06, depth=0.2, location=(x, y, z))
            bpy.ops.rigidbody.object_add()
            own = bpy.context.object
            own.rigid_body.collision_shape = "CAPSULE"
            if below:
                bpy.ops.rigidbody.constraint_add(type="GENERIC")
                joint = own.rigid_body_constraint
                joint.object1, joint.object2 = below, own
                for axis in "xyz":
                    for key, value in ("use_limit_lin_%s", True), ("limit_lin_%s_lower", 0), ("limit_lin_%s_upper", 0):
                        setattr(joint, key % axis, value)
                    setattr(joint, f"use_limit_ang_{axis}", True)
            below = own
    return played() / DOLLS


if __name__ == "__main__":
    print(skirt(), ragdolls())
