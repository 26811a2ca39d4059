"""Renders a panel whose material has maps, as Blender and OpenUSD save it, and what Walla exports of it."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image
from pxr import Sdf, Usd, UsdGeom, UsdShade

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


class Materials(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        half = Image.new("RGB", (64, 64))
        half.paste((255, 0, 0), (0, 0, 32, 64))
        half.save(cls.work / "half.png")
        run(sys.executable, "-c", PANEL, cls.work)
        (cls.work / "dark.toml").write_text(DARK)
        cls.dark = Shot(cls.work / "dark.toml", cls.work, profile="dev")

    def pixels(self, *changes):
        frame = json.loads(self.dark.changed(*changes).walla("render").output)["files"][0]
        return np.asarray(Image.open(frame).convert("RGB"), dtype=float)

    def lit(self, name, *changes):
        return self.pixels(f"set.mesh='{name}'", "sun={elevation=5, azimuth=0}", "sky.strength=1", *changes)

    def mapped(self, values, color=None, **inputs):
        """A grey metal panel. A value that is a text is the output of a texture of one colour, with those inputs."""
        stage, kinds = Usd.Stage.Open(Usd.Stage.Open(str(self.work / "panel.usda")).Flatten()), Sdf.ValueTypeNames
        shaders = {own.GetIdAttr().Get(): own for own in map(UsdShade.Shader, stage.Traverse()) if own}
        surface, texture = shaders["UsdPreviewSurface"], shaders["UsdUVTexture"]
        surface.GetPrim().RemoveProperty("inputs:emissiveColor")
        surface.GetInput("diffuseColor").Set((0.5, 0.5, 0.5))
        Image.new("RGB", (4, 4), color).save(self.work / "map.png")
        texture.GetInput("file").Set("map.png")
        for key, value in inputs.items():
            texture.CreateInput(key, kinds.Float4).Set(value)
        for key, value in {"metallic": 1, **values}.items():
            own = surface.CreateInput(key, kinds.Normal3f if key == "normal" else kinds.Float)
            own.ConnectToSource(texture.ConnectableAPI(), value) if isinstance(value, str) else own.Set(value)
        stage.Export(str(self.work / "mapped.usda"))
        return "mapped.usda"

    def assert_alike(self, found, wanted, other):
        self.assertLess(np.abs(found - wanted).mean(), 0.1 * np.abs(other - wanted).mean())

    def test_a_glow_follows_its_texture_in_each_format_and_through_usd(self):
        self.dark.changed("set.mesh='panel.glb'").walla("export", "-o", self.work / "again.usdc")
        for name in ("panel.glb", "panel.fbx", "panel.obj", "panel.usda", "again.usdc"):
            with self.subTest(name):
                pixels = self.pixels(f"set.mesh='{name}'")
                (red, green, _), right = pixels[:, :12].mean((0, 1)), pixels[:, 20:].max()
                self.assertTrue(red > 180 and green < 120 and right < 20, (red, green, right))

    def test_a_map_takes_its_scale_and_bias_and_gives_way_to_the_shot(self):
        smooth, rough = (self.lit(self.mapped({"roughness": value})) for value in (0.2, 1))
        for channel in "rg":
            with self.subTest(channel):
                gloss = self.mapped({"roughness": channel}, "white", scale=(-0.8,) * 4, bias=(1,) * 4)
                self.assert_alike(self.lit(gloss), smooth, rough)
                packed = self.mapped({"roughness": channel, "metallic": "b"}, (9, 9, 0))
                stated = "material=[{name='sign', roughness=1, metallic=1}]"
                self.assert_alike(self.lit(packed, stated), rough, smooth)

    def test_a_normal_map_may_have_its_green_reversed(self):
        up, down = (self.lit(self.mapped({"normal": "rgb"}, (128, green, 230))) for green in (200, 55))
        turned = self.mapped({"normal": "rgb"}, (128, 55, 230), scale=(2, -2, 2, 1), bias=(-1, 1, -1, 0))
        self.assert_alike(self.lit(turned), up, down)

    def test_the_camera_keeps_its_depth_of_field_in_usd(self):
        shot = self.dark.changed("units='cm'", "camera.f_stop=2", "camera.focus=300")
        shot.walla("export", "-o", self.work / "focus.usdc")
        stage = Usd.Stage.Open(str(self.work / "focus.usdc"))
        camera = UsdGeom.Camera(stage.GetPrimAtPath("/World/Camera")).GetCamera(1)
        self.assertEqual((camera.fStop, round(camera.focusDistance, 2)), (2, 300))
