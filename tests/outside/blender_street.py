"""Has Blender make a moving set with two cameras, export it, and say where everything is: `blender_street.py FOLDER`."""

import json
import sys
from pathlib import Path

import bpy
from bpy_extras.object_utils import world_to_camera_view

FOLDER, FRAMES, SIZE = Path(sys.argv[1]), (101, 106, 124), (240, 160)
MARKS = [(-2, 1, 2.5), (2.5, 3, 3), (0.5, -1, 3.5)]

bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.frame_start, scene.frame_end = FRAMES[0] - 1, FRAMES[-1] + 1
scene.render.resolution_x, scene.render.resolution_y = SIZE


def added(name, add, **settings):
    add(**settings)
    bpy.context.object.name = bpy.context.object.data.name = name
    return bpy.context.object


def keyed(owner, **ends):
    for name, values in ends.items():
        for frame, value in zip((scene.frame_start, scene.frame_end), values, strict=True):
            setattr(owner, name, value)
            owner.keyframe_insert(name, frame=frame)


floor = added("floor", bpy.ops.mesh.primitive_grid_add, size=40, x_subdivisions=2, y_subdivisions=2)
for name in ("paving", "grass"):
    floor.data.materials.append(bpy.data.materials.new(name))
floor.data.polygons[3].material_index = 1
bus = added("bus", bpy.ops.mesh.primitive_cube_add)
bus.scale = (2, 0.8, 0.7)
keyed(bus, location=[(-4, 2, 0.9), (-1, 3, 0.9)], rotation_euler=[(0, 0, 0.2), (0.1, 0, 0.7)])
sign = added("sign", bpy.ops.mesh.primitive_cone_add, location=(0.5, 0, 1.3), radius1=0.3, depth=0.5, vertices=5)
sign.parent = bus
flag = added("flag", bpy.ops.mesh.primitive_grid_add, location=(3, 4, 1.5), rotation=(1.57, 0, 0))
flag.shape_key_add()
gust = flag.shape_key_add(name="gust")
for point in gust.data:
    point.co.z = 0.5 * point.co.x**2
keyed(gust, value=[0, 1])

hero = added("hero", bpy.ops.object.camera_add)
keyed(hero, location=[(0, -12, 3), (2, -10, 4)], rotation_euler=[(1.5, 0.1, 0), (1.4, -0.2, 0.2)])
keyed(hero.data, lens=[20, 26])
hero.data.sensor_width, hero.data.shift_x, hero.data.shift_y = 24, 0.05, -0.08
added("witness", bpy.ops.object.camera_add, location=(9, 0, 2), rotation=(1.5, 0, 1.57))

answers = {"marks": MARKS, "size": SIZE, "frames": {}}
for frame in FRAMES:
    scene.frame_set(frame)
    things = [thing.evaluated_get(bpy.context.evaluated_depsgraph_get()) for thing in (floor, bus, sign, flag)]
    seen = [world_to_camera_view(scene, hero, hero.location.__class__(mark)) for mark in MARKS]
    answers["frames"][frame] = {
        "points": {thing.name: [list(thing.matrix_world @ at.co) for at in thing.data.vertices] for thing in things},
        "screen": [(x, 1 - y) for x, y, _ in seen],
    }
(FOLDER / "street.json").write_text(json.dumps(answers))
bpy.ops.wm.alembic_export(filepath=str(FOLDER / "street.abc"), face_sets=True, as_background_job=False)
bpy.ops.wm.usd_export(filepath=str(FOLDER / "street.usdc"), export_animation=True)
one_take = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "bake_anim_simplify_factor": 0}
bpy.ops.export_scene.fbx(filepath=str(FOLDER / "street.fbx"), **one_take)

flag.modifiers.new("growing", "BUILD").frame_start = 50
bpy.ops.wm.alembic_export(filepath=str(FOLDER / "remeshed.abc"), as_background_job=False)
flag.modifiers.clear()
flag.modifiers.new("smooth", "SUBSURF")
bpy.ops.wm.alembic_export(
    filepath=str(FOLDER / "smooth.abc"), subdiv_schema=True, face_sets=True, as_background_job=False
)

bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.wm.alembic_import(filepath=sys.argv[2], as_background_job=False)
bpy.context.scene.frame_set(137)
(bone,) = (it.evaluated_get(bpy.context.evaluated_depsgraph_get()) for it in bpy.data.objects if it.type == "MESH")
(FOLDER / "bone.json").write_text(json.dumps([list(bone.matrix_world @ at.co) for at in bone.data.vertices]))
