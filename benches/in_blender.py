"""Renders an exported stage with Cycles: `in_blender.py JOB.json`. Blender has its own OpenUSD, so it runs alone.

The job has `usd`, `frame`, `size`, `bounces`, `shutter`, `ground`, `renders`, and perhaps a `volume` that stands for
the stage's particles. Each render has `output`, `samples`, `seed` and perhaps `crop`, a size about the middle. The CPU
seconds of each, without the import, are printed last.
"""

import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import bpy
import numpy as np

# Walla's default sky, of which the stage can hold only the mean, and its ground where a shot has no set.
ZENITH, HORIZON = (0.17, 0.31, 0.62, 1), (0.7, 0.8, 0.92, 1)
GROUND_COLOR, GROUND_ROUGHNESS = (0.25, 0.25, 0.25, 1), 0.8


def add_sky(scene: Any) -> None:
    scene.world = bpy.data.worlds.new("sky")
    nodes, link = scene.world.node_tree.nodes, scene.world.node_tree.links.new
    axes, low, pale, mix = (nodes.new(f"ShaderNode{kind}") for kind in ("SeparateXYZ", "Math", "Math", "MixRGB"))
    link(nodes.new("ShaderNodeTexCoord").outputs["Generated"], axes.inputs[0])
    low.operation, low.use_clamp, low.inputs[0].default_value = "SUBTRACT", True, 1
    link(axes.outputs["Z"], low.inputs[1])
    pale.operation, pale.inputs[1].default_value = "POWER", 4
    link(low.outputs[0], pale.inputs[0])
    link(pale.outputs[0], mix.inputs[0])
    mix.inputs[1].default_value, mix.inputs[2].default_value = ZENITH, HORIZON
    link(mix.outputs[0], nodes["Background"].inputs["Color"])
    # Sampling so smooth a sky as a light would only add to Cycles' noise and time.
    scene.world.cycles.sampling_method = "NONE"


def add_ground() -> None:
    bpy.ops.mesh.primitive_plane_add(size=4000)
    material = bpy.data.materials.new("ground")
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value, inputs["Roughness"].default_value = GROUND_COLOR, GROUND_ROUGHNESS
    bpy.context.object.data.materials.append(material)


def add_volume(scene: Any, path: Path) -> None:
    """From a grid of extinction, with Y up. The sky is left clear, so that the picture's alpha is the volume's."""
    sys.path.append(str(next(Path(bpy.utils.resource_path("LOCAL")).glob("python/lib/*/site-packages"))))
    vdb, given = importlib.import_module("openvdb"), np.load(path)
    grid = vdb.FloatGrid()
    grid.copyFromArray(given["density"], tolerance=1e-3)
    grid.name, grid.transform = "density", vdb.createLinearTransform(float(given["voxel"]))
    vdb.write(str(path.with_suffix(".vdb")), grids=[grid])
    for cloud in [thing for thing in scene.objects if thing.type == "POINTCLOUD"]:
        bpy.data.objects.remove(cloud)
    (x, y, z), material = given["corner"], bpy.data.materials.new("smoke")
    bpy.ops.object.volume_import(filepath=str(path.with_suffix(".vdb")), location=(x, -z, y))
    bpy.context.object.rotation_euler = (np.pi / 2, 0, 0)
    bpy.context.object.data.materials.append(material)
    nodes, links = material.node_tree.nodes, material.node_tree.links
    nodes.remove(nodes["Principled BSDF"])
    shader = nodes.new("ShaderNodeVolumePrincipled")
    shader.inputs["Color"].default_value = (*given["color"], 1)
    links.new(shader.outputs[0], nodes["Material Output"].inputs["Volume"])
    scene.render.film_transparent, scene.cycles.volume_bounces = True, 0


def set_up(job: dict[str, Any]) -> Any:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    # No agent moves its blend shapes, and Blender would keep a copy of every one for each agent.
    bpy.ops.wm.usd_import(filepath=job["usd"], import_blendshapes=False)
    scene = bpy.context.scene
    scene.camera = next(thing for thing in scene.objects if thing.type == "CAMERA")
    # Blender reads a distant light as four times as bright as UsdLux defines it.
    next(light for light in bpy.data.lights if light.type == "SUN").energy /= 4
    add_sky(scene)
    if job["ground"]:
        add_ground()
    if "volume" in job:
        add_volume(scene, Path(job["volume"]))
    scene.frame_set(job["frame"])
    render, cycles = scene.render, scene.cycles
    render.engine, render.image_settings.file_format = "CYCLES", "OPEN_EXR"
    render.resolution_x, render.resolution_y = job["size"]
    render.use_motion_blur, render.motion_blur_shutter = job["shutter"] > 0, job["shutter"]
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = job["bounces"]
    return scene


def render(scene: Any, task: dict[str, Any]) -> float:
    settings = scene.render
    settings.filepath, scene.cycles.samples, scene.cycles.seed = task["output"], task["samples"], task["seed"]
    settings.use_border = settings.use_crop_to_border = "crop" in task
    for axis, kept in zip("xy", task.get("crop", ()), strict=False):
        side = getattr(settings, f"resolution_{axis}")
        # Blender rounds a border down to a pixel.
        setattr(settings, f"border_min_{axis}", ((side - kept) / 2 + 0.25) / side)
        setattr(settings, f"border_max_{axis}", ((side + kept) / 2 + 0.25) / side)
    before = time.process_time()
    bpy.ops.render.render(write_still=True)
    return time.process_time() - before


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    scene = set_up(job)
    print(f"\nseconds: {json.dumps([render(scene, task) for task in job['renders']])}", flush=True)


if __name__ == "__main__":
    main()
