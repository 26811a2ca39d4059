"""Has Blender save a panel that glows by a texture, and renders each file, and what Walla exports of it."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))

from programs import Shot, run

PANEL = """
import bpy, math, sys
folder = sys.argv[1]
bpy.data.batch_remove(bpy.data.objects)
bpy.ops.mesh.primitive_plane_add(size=24)
bpy.ops.mesh.primitive_plane_add(size=4, location=(0, 0, 2), rotation=(math.pi / 2, 0, 0))
material = bpy.data.materials.new("sign")
bpy.context.object.data.materials.append(material)
inputs = material.node_tree.nodes["Principled BSDF"].inputs
texture = material.node_tree.nodes.new("ShaderNodeTexImage")
texture.image = bpy.data.images.load(f"{folder}/half.png")
material.node_tree.links.new(texture.outputs["Color"], inputs["Emission Color"])
inputs["Base Color"].default_value, inputs["Emission Strength"].default_value = (0, 0, 0, 1), 1
bpy.ops.export_scene.gltf(filepath=f"{folder}/panel.glb")
bpy.ops.export_scene.fbx(filepath=f"{folder}/panel.fbx")
bpy.ops.wm.obj_export(filepath=f"{folder}/panel.obj")
bpy.ops.wm.usd_export(filepath=f"{folder}/panel.usda")
"""
DARK = """
frames = [1, 1]
cast.town = { bodies = ["stock:people#ben"], clips = ["stock:clips#idle"] }
group = [{ count = 1, place = { box = [[0, 0, 9], [0, 0, 9]] } }]
camera = { position = [0, 2, 3], look_at = [0, 2, 0] }
sun.strength = 0
sky.strength = 0
render = { size = [32, 16], samples = 2 }
"""


class Glows(unittest.TestCase):
    def assert_left_half_is_red(self, shot):
        frame = json.loads(shot.walla("render").output)["files"][0]
        pixels = np.asarray(Image.open(frame).convert("RGB"), dtype=float)
        (red, green, _), right = pixels[:, :12].mean((0, 1)), pixels[:, 20:].max()
        self.assertTrue(red > 180 and green < 120 and right < 20, (red, green, right))

    def test_a_glow_follows_its_texture_in_each_format_and_through_usd(self):
        work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        half = Image.new("RGB", (64, 64))
        half.paste((255, 0, 0), (0, 0, 32, 64))
        half.save(work / "half.png")
        run(sys.executable, "-c", PANEL, work)
        (work / "dark.toml").write_text(DARK)
        dark = Shot(work / "dark.toml", work, profile="dev")
        dark.changed("set.mesh='panel.glb'").walla("export", "-o", work / "again.usdc")
        for name in ("panel.glb", "panel.fbx", "panel.obj", "panel.usda", "again.usdc"):
            with self.subTest(name):
                self.assert_left_half_is_red(dark.changed(f"set.mesh='{name}'"))
