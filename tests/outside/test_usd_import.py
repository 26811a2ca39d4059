"""Reads USD as OpenUSD does: Pixar's skinned stages, composed layers, and a body that Blender exported."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from judging import assert_judged
from pxr import Usd, UsdGeom, UsdUtils
from scipy.spatial import cKDTree
from test_import import DATA, dump
from usd_reference import mesh_points, placed, skinned, write_layers

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import Shot, built, run

PIXAR = DATA / "usd"
BAKED = {"lbs.usda": "lbs.baked.usda", "dqs.usda": "dqs.baked.usda", "arm.usda": "arm_baked.usda"}
IN_BLENDER = """
import bpy, sys
for source, out in zip(sys.argv[1::2], sys.argv[2::2]):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=source)
    bpy.ops.wm.usd_export(filepath=out, export_animation="fox" in out)
"""
CROWD = f"""
frames = [1, 48]
cast.folk = {{ bodies = ["man.usdc", "woman.usdz"], clips = ["{DATA}/mocap/cmu/locomotion/16_[13]*.bvh"] }}
group = [{{ name = "few", count = 4, place = {{ box = [[0, 0, 0], [6, 0, 6]] }}, cue = [{{ go_to = [40, 0, 0], within = 5 }}] }}]
"""


class UsdImport(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_plays_as(self, path, stage, step=1, share=1e-3):
        """The meshes come first in these stages. Walla adds the points of any plain shapes after them."""
        sequence = dump("sequence", path)
        for frame, points in list(enumerate(sequence["samples"], sequence["first_frame"]))[::step]:
            wanted = np.concatenate(mesh_points(stage.GetPseudoRoot(), frame))
            miss = np.abs(np.array(points)[: len(wanted)] - wanted).max() / np.ptp(wanted, axis=0).max()
            self.assertLess(miss, share, f"{path} at {frame}")
        return sequence

    def test_pixars_stages_deform_to_their_baked_results_or_as_openusd_bakes_them(self):
        for name in [*BAKED, "blendshapes.usda", "blendshapesWithNormals.usda", "skinnedArm.usda", "twoBends.usda"]:
            stage = Usd.Stage.Open(str(PIXAR / BAKED[name])) if name in BAKED else skinned(PIXAR / name)
            samples = self.assert_plays_as(PIXAR / name, stage, share=1e-4)["samples"]
            self.assertEqual(len(samples), stage.GetEndTimeCode() - stage.GetStartTimeCode() + 1)
            if cube := UsdGeom.Cube.Get(stage, "/Root/Cube"):
                corners = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
                wanted = placed(corners, cube.ComputeLocalToWorldTransform(30))
                self.assertLess(cKDTree(samples[-1]).query(wanted)[0].max(), 1e-3)

    def test_layers_compose_as_in_openusd_whether_text_binary_or_packaged(self):
        text, binary, package = (
            write_layers(self.folder, "usda"),
            write_layers(self.folder, "usdc"),
            self.folder / "all.usdz",
        )
        UsdUtils.CreateNewUsdzPackage(str(binary), str(package))
        for path in (text, binary, package):
            sequence = self.assert_plays_as(path, Usd.Stage.Open(str(path)), share=1e-4)
            self.assertEqual(
                (len(sequence["samples"][0]), sequence["space"]), (99, {"metres_per_unit": 0.1, "up": "Z"})
            )
        stage = Usd.Stage.Open(str(binary))
        stage.GetPrimAtPath("/World/late").GetVariantSet("size").SetVariantSelection("large")
        self.assert_plays_as(f"{binary}{{late:size=large}}", stage, share=1e-4)
        report = json.loads(run(built(profile="dev"), "inspect", "--json", binary).output)
        sized = {"prim": "/World/late", "name": "size", "chosen": "small", "variants": ["large", "small"]}
        self.assertIn(sized, report["variant_sets"])

    def test_what_blender_exports_walks_in_a_crowd_and_that_reads_back(self):
        sources = {"man.usdc": "townsfolk/man.glb", "woman.usdz": "townsfolk/woman.glb", "fox.usdc": "khronos/Fox.glb"}
        files = [
            path for name, source in sources.items() for path in (DATA / "characters" / source, self.folder / name)
        ]
        subprocess.run([sys.executable, "-c", IN_BLENDER, *files], check=True, capture_output=True)
        self.assert_plays_as(self.folder / "fox.usdc", skinned(self.folder / "fox.usdc"), step=9, share=1e-4)

        (self.folder / "shot.toml").write_text(CROWD)
        shot, crowd, short = (
            Shot(self.folder / "shot.toml", self.folder, profile="dev"),
            self.folder / "crowd.usdc",
            self.folder / "short.usdc",
        )
        shot.walla("export", "-o", crowd)
        assert_judged(self, crowd, "--want", "natural")
        shot.walla("export", "-o", short, "--frames=20-21")
        self.assert_plays_as(short, skinned(short), share=1e-4)
