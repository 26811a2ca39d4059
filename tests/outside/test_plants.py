"""Has OpenUSD place scattered plants, and compares that with their maps, their strokes and Walla's own pictures."""

import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import OpenEXR
from PIL import Image
from pxr import Usd, UsdGeom, UsdShade

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))

from programs import Shot

START = """frames = [1, 12]
wind = [{ velocity = [5, 0, 0], gusts = 0.5 }]
group = [{ place = { box = [[0, 0, 50], [0, 0, 50]] }, cue = [{ idle = true }] }]
cast.town = { bodies = ["stock:people#ada"], clips = ["stock:clips#idle", "stock:clips#walk"] }
"""


def placed(instancer, frame):
    return np.array(instancer.ComputeInstanceTransformsAtTime(frame, frame))


class Plants(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def exported(self, text):
        (self.work / "shot.toml").write_text(START + text)
        self.shot = Shot(self.work / "shot.toml", self.work, profile="dev")
        self.shot.walla("export", "-o", self.work / "shot.usdc")
        self.stage = Usd.Stage.Open(str(self.work / "shot.usdc"))
        return UsdGeom.PointInstancer(self.stage.GetPrimAtPath("/World/Scatter/scatter"))

    def test_maps_give_the_density_and_the_size(self):
        quarters = np.array([[255, 0], [85, 0]], dtype=np.uint8).repeat(100, 0).repeat(100, 1)
        Image.fromarray(quarters).save(self.work / "map.png")
        instancer = self.exported("""[[scatter]]
            mesh = "stock:poppy"
            area = { box = [[-10, 0, -10], [10, 0, 10]] }
            count = 4000
            scale = 1.5
            density_map = "map.png"
            scale_map = "map.png"
        """)
        all_copies = placed(instancer, 1)
        (x, _, z), sizes = all_copies[:, 3, :3].T, np.linalg.norm(all_copies[:, 1, :3], axis=1)
        self.assertEqual((len(x), len(UsdGeom.PrimvarsAPI(instancer).GetPrimvar("tint").Get())), (4000, 4000))
        self.assertLess(x.max(), 0.1)
        self.assertAlmostEqual(np.mean(z < 0), 0.75, delta=0.03)
        np.testing.assert_allclose([np.median(sizes[z < 0]), np.median(sizes[z > 0])], [1.5, 0.5], atol=0.01)
        prototype = self.stage.GetPrimAtPath(instancer.GetPrototypesRel().GetTargets()[0])
        bound = [UsdShade.MaterialBindingAPI(mesh).ComputeBoundMaterial()[0] for mesh in prototype.GetChildren()]
        self.assertEqual([material.GetPrim().GetName() for material in bound], ["stalks", "poppy", "poppy_heart"])

    def test_copies_keep_to_their_strokes(self):
        instancer = self.exported("""[[scatter]]
            mesh = "stock:daisy"
            strokes = [[[0, 0, 0], [9, 0, 0]], [[0, 0, 5], [3, 0, 5]]]
            count = 2000
        """)
        z = placed(instancer, 1)[:, 3, 2]
        self.assertLessEqual(np.minimum(np.abs(z), np.abs(z - 5)).max(), 0.5)
        self.assertAlmostEqual(np.mean(z > 2), 0.25, delta=0.04)

    def test_the_picture_and_its_vectors_have_the_sway_that_usd_has(self):
        (self.work / "board.obj").write_text("v -0.2 0 0\nv 0.2 0 0\nv 0.2 1 0\nv -0.2 1 0\nf 1 2 3 4\n")
        instancer = self.exported("""
            scatter = [{ mesh = "board.obj", positions = [[0, 0, 0]], scale = 1, heading = 0, sway = 20, cards = 0 }]
            camera = { position = [0, 0.6, 4], look_at = [0, 0.6, 0] }
            render = { size = [240, 160], samples = 1, shutter = 0, passes = ["P", "motion"] }
        """)
        self.shot.walla("render", "-o", self.work)

        def across(points):
            return points[:, 0] / (4 - points[:, 2])

        found, wanted = [], []
        for frame in range(2, 12):
            channels = OpenEXR.File(str(self.work / f"shot.{frame:04}.exr"), separate_channels=True).channels()
            points = np.stack([channels[f"P.{axis}"].pixels for axis in "XYZ"], -1)
            on_board = (points[..., 1] > 0.3) & (np.abs(points[..., 2]) < 1)
            before, now, after = (placed(instancer, frame + step)[0] for step in (-1, 0, 1))
            own = np.c_[points[on_board], np.ones(on_board.sum())] @ np.linalg.inv(now)
            self.assertGreater(now[1, 0], 0.1)
            self.assertLess(np.abs(own[:, 2]).max(), 0.005)
            np.testing.assert_allclose([own[:, 0].min(), own[:, 0].max(), own[:, 1].max()], [-0.2, 0.2, 1], atol=0.01)
            focal_length = np.polyfit(across(points[on_board]), np.nonzero(on_board)[1], 1)[0]
            wanted.append((across(own @ after) - across(own @ before)).mean() / 2 * focal_length)
            found.append(channels["motion.u"].pixels[on_board].mean())
        self.assertGreater(np.abs(wanted).max(), 0.5)
        np.testing.assert_allclose(found, wanted, atol=0.05 * np.abs(wanted).max())

    def test_low_plants_lean_from_a_prop_and_a_walker_and_spring_back_but_trees_stand_firm(self):
        (self.work / "sledge.obj").write_text("v -0.2 0 -0.2\nv 0.2 0 -0.2\nv 0 0.5 0.2\nf 1 2 3\n")
        (self.work / "shot.toml").write_text("""frames = [1, 96]
            cast.town = { bodies = ["stock:people#ada"], clips = ["stock:clips#idle", "stock:clips#walk"] }
            group = [{ place = { box = [[-1.5, 0, 9], [-1.5, 0, 9]] }, cue = [{ go_along = [1, 0, 0] }] }]
            prop = [{ mesh = "sledge.obj", role = "scenery", position = { keys = [[1, [-2, 0, 0]], [96, [6, 0, 0]]] } }]
            [[scatter]]
            mesh = "stock:tulip"
            positions = [[0, 0, 0.25], [0, 0, -0.25], [0, 0, 9.25], [0, 0, 8.75], [0, 0, 2]]
            scale = 1
            [[scatter]]
            name = "trees"
            mesh = "stock:pine"
            positions = [[0, 0, 0.25], [0, 0, 9.25]]
        """)
        Shot(self.work / "shot.toml", self.work, profile="dev").walla("export", "-o", self.work / "shot.usdc")
        stage = Usd.Stage.Open(str(self.work / "shot.usdc"))
        tulips, trees = (stage.GetPrimAtPath(f"/World/Scatter/{name}") for name in ("scatter", "trees"))
        ups = np.array([placed(UsdGeom.PointInstancer(tulips), frame)[:, 1, :3] for frame in range(1, 97)])
        outward = ups[:, :4, 2] * [1, -1, 1, -1]
        self.assertGreater(outward.max(0).min(), 0.35)
        self.assertLess(outward.min(0).max(), -0.05)
        self.assertLess(np.linalg.norm(np.diff(ups, axis=0), axis=2).max(), 0.3)
        np.testing.assert_allclose(np.r_[ups[0], ups[-1], ups[:, 4]][:, 1], 1, atol=1e-5)
        self.assertLessEqual(trees.GetAttribute("orientationsf").GetNumTimeSamples(), 1)
