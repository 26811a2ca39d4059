"""Renders an OBJ with Cycles by the light of each source in turn: `blender_lighting.py JOB.json`.

The job is in Walla's terms, with Y up. It has `folder`, `size`, `samples`, `bounces`, `camera`, `lights`, `glow` and
`finishes`. The folder has set.obj and sky.exr, and is given FINISH_SOURCE.exr.
"""

import json
import math
import sys
from pathlib import Path

import bpy
from mathutils import Vector


def placed(data, position, look_at=(0, 0, 0)):
    thing = bpy.data.objects.new(data.name, data)
    thing.location, aim = (Vector((x, -z, y)) for x, y, z in (position, look_at))
    thing.rotation_euler = (aim - thing.location).to_track_quat("-Z", "Y").to_euler()
    bpy.context.scene.collection.objects.link(thing)
    return thing


def add_light(own):
    """Gives the watts for its irradiance at a metre: a panel sends those into pi steradians' worth, a ball into 4 pi."""
    light = bpy.data.lights.new(own["group"], own["kind"].upper())
    placed(light, own["position"], own.get("look_at", (0, 0, 0)))
    if own["kind"] == "area":
        light.shape, (light.size, light.size_y) = "RECTANGLE", own["size"]
        return light, "energy", math.pi * own["strength"]
    light.shadow_soft_size, light.use_soft_falloff = own["radius"], False
    if own["kind"] == "spot":
        light.spot_size = math.radians(own["cone"])
        # Blender's share is of the cosine, and Walla's of the angle.
        outer, inner = (math.cos(share * light.spot_size / 2) for share in (1, 1 - own["softness"]))
        light.spot_blend = (inner - outer) / (1 - outer)
    return light, "energy", 4 * math.pi * own["strength"]


def add_sky(scene, path):
    scene.world = bpy.data.worlds.new("sky")
    nodes, link = scene.world.node_tree.nodes, scene.world.node_tree.links.new
    ways, turn, image = (nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "Mapping", "TexEnvironment"))
    image.image = bpy.data.images.load(str(path))
    # Blender has the image's middle toward +X, and Walla at the back.
    turn.inputs["Rotation"].default_value[2] = -math.pi / 2
    link(ways.outputs["Generated"], turn.inputs["Vector"])
    link(turn.outputs[0], image.inputs["Vector"])
    link(image.outputs["Color"], nodes["Background"].inputs["Color"])
    return nodes["Background"].inputs["Strength"], "default_value", 1


def inputs(material):
    return bpy.data.materials[material].node_tree.nodes["Principled BSDF"].inputs


def main():
    job = json.loads(Path(sys.argv[1]).read_text())
    folder = Path(job["folder"])
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.wm.obj_import(filepath=str(folder / "set.obj"))
    scene = bpy.context.scene
    scene.camera = placed(bpy.data.cameras.new("camera"), **job["camera"])
    scene.camera.data.lens = 35
    render, cycles = scene.render, scene.cycles
    render.engine, render.image_settings.file_format = "CYCLES", "OPEN_EXR"
    render.resolution_x, render.resolution_y = job["size"]
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.samples, cycles.sample_clamp_indirect, cycles.blur_glossy = job["samples"], 0, 0
    cycles.max_bounces = cycles.diffuse_bounces = cycles.glossy_bounces = job["bounces"]
    sources = {own["group"]: add_light(own) for own in job["lights"]} | {"sky": add_sky(scene, folder / "sky.exr")}
    panel = inputs(job["glow"]["name"])
    panel["Emission Color"].default_value = (1, 1, 1, 1)
    sources["glow"] = (panel["Emission Strength"], "default_value", job["glow"]["glow"])
    for finish, materials in job["finishes"].items():
        for own in materials:
            for key in ("Roughness", "Metallic"):
                inputs(own["name"])[key].default_value = own[key.lower()]
            inputs(own["name"])["IOR"].default_value = 1.5
            inputs(own["name"])["Specular IOR Level"].default_value = 0.5
        for lit in sources:
            for name, (owner, key, value) in sources.items():
                setattr(owner, key, value * (name == lit))
            render.filepath = str(folder / f"{finish}_{lit}.exr")
            bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    main()
