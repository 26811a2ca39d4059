"""Installs the extension in Blender, and uses it as an artist would: blender_extension.py ZIP SHOT."""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy as np
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector

archive, shot = sys.argv[1], Path(sys.argv[2])
folder, scene, seen = shot.parent, bpy.context.scene, {}
bpy.data.objects.remove(bpy.data.objects["Cube"])
bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
seen["package"] = sys.modules["walla"].__file__


def points():
    lists = []
    for thing in scene.walla.crowd.objects:
        lists.append(np.empty((len(thing.data.vertices), 3), "f4"))
        thing.data.vertices.foreach_get("co", lists[-1].ravel())
    return np.concatenate(lists)


def render(name):
    scene.render.filepath = str(folder / name)
    bpy.ops.render.render(write_still=True)


scene.walla.path = str(folder / "missing.toml")
try:
    bpy.ops.walla.load()
except RuntimeError as error:
    seen["refusal"] = str(error)
scene.walla.path = str(shot)
bpy.ops.walla.load()
scene.frame_set(30)
np.save(folder / "preview", points())

camera = scene.camera
camera.location, camera.rotation_euler, camera.data.lens = (0, -6, 1.5), (math.atan2(6, 0.5), 0, 0), 35
light = bpy.data.objects["Light"]
light.data.type, light.data.energy, light.rotation_euler = "SUN", 4, (0.9, 0, 0.5)
scene.render.engine, scene.render.film_transparent = "CYCLES", True
scene.cycles.samples, scene.cycles.use_denoising, scene.view_settings.view_transform = 16, False, "Standard"
scene.render.resolution_x, scene.render.resolution_y, scene.render.motion_blur_shutter = 480, 270, 1
bpy.app.handlers.render_post.append(lambda *_: np.save(folder / "final", points()))
render("blurred")
scene.render.use_motion_blur = False
render("sharp")
seen["after"] = len(points())

# A farm opens the saved file, and renders a run of frames.
bpy.ops.wm.save_as_mainfile(filepath=str(folder / "lit.blend"))
bpy.ops.wm.open_mainfile(filepath=str(folder / "lit.blend"))
scene = bpy.context.scene
scene.frame_start, scene.frame_end, scene.render.filepath = 29, 30, str(folder / "farm")
bpy.ops.render.render(animation=True)
scene.frame_start, scene.frame_end, camera = 1, 48, scene.camera

bpy.ops.mesh.primitive_plane_add(size=200, location=(0, 0, 0.2))
lane = bpy.data.objects.new("lane", bpy.data.curves.new("lane", "CURVE"))
scene.collection.objects.link(lane)
spline = lane.data.splines.new("POLY")
spline.points.add(1)
spline.points[0].co, spline.points[1].co, lane.location = (0, 0, 0, 1), (0, 30, 0, 1), (-1.5, 0, 0.2)
camera.data.shift_x = 0.1
for frame, lean in (1, 0.0), (48, 0.4):
    camera.location.x, camera.rotation_euler.y = lean, lean
    for key in "location", "rotation_euler":
        camera.keyframe_insert(key, frame=frame)
for thing in lane, camera:
    thing.select_set(True)
bpy.ops.walla.send()
scene.frame_set(40)
seen["sent"], seen["mark"] = scene.walla.path, list(world_to_camera_view(scene, camera, Vector((1, 2, 0.5))))[:2]
np.save(folder / "sent", points())
(folder / "seen.json").write_text(json.dumps(seen))
