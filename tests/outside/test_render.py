"""The renderer beside Cycles, and its files as OpenEXR and ffmpeg read them. Needs bpy, OpenEXR and ffmpeg."""

import json
import math
import subprocess
import tempfile
import unittest
from pathlib import Path

import bpy
import numpy as np
import OpenEXR
from mathutils import Vector
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT, BOUNCES, LENS = 192, 108, 4, 35
VIEW = {"from": (0.0, 5.0, 8.0), "to": (0.0, 0.5, 0.0)}
LIGHT = {"to_sun": (0.6, 0.64, 0.48), "sun": (4.3, 3.8, 3.1), "zenith": (0.2, 0.3, 0.6), "horizon": (0.7, 0.8, 0.9)}
SUN_ANGLE = 0.03
# Colour, roughness and metallic of the floor and of each ball.
FINISHES = [
    ((0.35, 0.33, 0.3), 0.8, 0),
    ((0.7, 0.1, 0.08), 0.8, 0),
    ((0.1, 0.2, 0.6), 0.4, 0),
    ((0.9, 0.7, 0.3), 0.45, 1),
    ((0.8, 0.8, 0.8), 1.0, 0),
]


def blender_from(point):
    return Vector((point[0], -point[2], point[1]))


def build_scene(folder):
    """Makes the scene in Blender, and writes it as an OBJ set for Walla."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    for index, (color, roughness, metallic) in enumerate(FINISHES):
        if index == 0:
            bpy.ops.mesh.primitive_plane_add(size=400)
        else:
            place = (2.1 * (index - 2.5), 1.2 * (index % 2), 1)
            bpy.ops.mesh.primitive_uv_sphere_add(segments=96, ring_count=48, location=place)
            bpy.ops.object.shade_smooth()
        material = bpy.data.materials.new(f"finish{index}")
        inputs = material.node_tree.nodes["Principled BSDF"].inputs
        inputs["Base Color"].default_value = (*color, 1)
        inputs["Roughness"].default_value = roughness
        inputs["Metallic"].default_value = metallic
        bpy.context.object.data.materials.append(material)
    bpy.ops.wm.obj_export(filepath=str(folder / "set.obj"), export_pbr_extensions=True)

    bpy.ops.object.camera_add(location=blender_from(VIEW["from"]))
    scene.camera = bpy.context.object
    scene.camera.data.lens = LENS
    scene.camera.rotation_euler = (scene.camera.location - blender_from(VIEW["to"])).to_track_quat("Z", "Y").to_euler()
    bpy.ops.object.light_add(type="SUN", rotation=blender_from(LIGHT["to_sun"]).to_track_quat("Z", "Y").to_euler())
    sun = bpy.context.object.data
    sun.energy, sun.angle = max(LIGHT["sun"]), SUN_ANGLE
    sun.color = [channel / sun.energy for channel in LIGHT["sun"]]

    scene.world = bpy.data.worlds.new("sky")
    nodes, link = scene.world.node_tree.nodes, scene.world.node_tree.links.new
    axes, low, pale, mix = (nodes.new(f"ShaderNode{kind}") for kind in ("SeparateXYZ", "Math", "Math", "MixRGB"))
    link(nodes.new("ShaderNodeTexCoord").outputs["Generated"], axes.inputs[0])
    low.operation, low.use_clamp, low.inputs[0].default_value = "SUBTRACT", True, 1
    link(axes.outputs["Z"], low.inputs[1])
    pale.operation, pale.inputs[1].default_value = "POWER", 4
    link(low.outputs[0], pale.inputs[0])
    link(pale.outputs[0], mix.inputs[0])
    mix.inputs[1].default_value, mix.inputs[2].default_value = (*LIGHT["zenith"], 1), (*LIGHT["horizon"], 1)
    link(mix.outputs[0], nodes["Background"].inputs["Color"])
    # Sampling so smooth a sky as a light would only add to Cycles' noise.
    scene.world.cycles.sampling_method = "NONE"

    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = WIDTH, HEIGHT
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
    scene.cycles.max_bounces = BOUNCES


def read_exr(path):
    with OpenEXR.File(str(path)) as file:
        return next(iter(file.channels().values())).pixels[..., :3].astype(float)


def rms(difference):
    return math.sqrt(np.mean(difference**2))


class RenderTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        build_scene(cls.folder)

    def walla(self, **keys):
        points = {key: ",".join(map(str, value)) for key, value in (VIEW | LIGHT).items()}
        usual = {"set": self.folder / "set.obj", "width": WIDTH, "bounces": BOUNCES, "lens": LENS}
        keys = points | usual | {"sun_angle": SUN_ANGLE} | keys
        command = ["cargo", "run", "-q", "--release", "-p", "walla-render", "--example", "walkers", "--"]
        command += [self.folder / "walla", *(f"{key}={value}" for key, value in keys.items())]
        return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True)

    def both(self, samples, seed):
        self.walla(samples=samples, seed=seed)
        scene = bpy.context.scene
        scene.cycles.samples, scene.cycles.seed = samples, seed
        scene.render.filepath = str(self.folder / "cycles.exr")
        bpy.ops.render.render(write_still=True)
        return read_exr(self.folder / "walla.exr"), read_exr(self.folder / "cycles.exr")

    def test_light_agrees_with_cycles_and_is_no_noisier(self):
        ours, theirs = self.both(samples=512, seed=1)
        brightness = ours.mean(axis=(0, 1)) / theirs.mean(axis=(0, 1))
        apart = np.abs(ours - theirs).mean() / theirs.mean()
        our_few, their_few = self.both(samples=16, seed=0)
        noise = rms(our_few - ours) / rms(their_few - theirs)
        print(f"beside Cycles: brightness {brightness.round(4)}, mean difference {apart:.4f}, noise {noise:.3f}")
        np.testing.assert_allclose(brightness, 1, atol=0.01)
        self.assertLess(apart, 0.02)
        self.assertLess(noise, 1)

    def test_ffmpeg_sees_the_frames_that_went_into_a_movie(self):
        self.assertNotIn("OpenH264", self.walla(width=333, samples=2, denoise=1, frames=30).stderr)
        movie = self.folder / "walla.mp4"
        probe = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", movie]
        stream = json.loads(subprocess.check_output(probe))["streams"][0]
        keys = ("codec_name", "width", "height", "nb_read_frames", "r_frame_rate", "color_space")
        self.assertEqual([stream[key] for key in keys], ["h264", 334, 188, "30", "24/1", "bt709"])
        decode = ["ffmpeg", "-v", "error", "-xerror", "-i", movie, "-sws_flags", "accurate_rnd+full_chroma_int"]
        raw = subprocess.check_output([*decode, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"])
        frames = np.frombuffer(raw, np.uint8).reshape(30, 188, 334, 3)[:, :187, :333]
        for number, frame in enumerate(frames, 1):
            wanted = np.asarray(Image.open(self.folder / f"walla.{number}.png")).astype(float)
            red = wanted[..., 0] > 2 * wanted[..., 1]
            self.assertLess(rms(frame - wanted), 3)
            np.testing.assert_allclose((frame - wanted)[red].mean(axis=0), 0, atol=2)


if __name__ == "__main__":
    unittest.main()
