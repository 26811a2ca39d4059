"""Has OpenUSD read exported particles, and OpenEXR the passes of their sprites."""

import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdShade

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))

from finals import rendered
from programs import Shot, written

WALKER = """frames = [1, 48]
group = [{ name = "lead", place = { box = [[0, 0, 0], [0, 0, 0]] }, cue = [{ go_along = [1, 0, 0] }] }]
cast.town = { bodies = ["stock:people#ada"], clips = ["stock:clips#idle", "stock:clips#walk"] }
"""


def primvar(cloud, name, frame):
    return np.array(UsdGeom.PrimvarsAPI(cloud).GetPrimvar(name).Get(frame))


class Particles(unittest.TestCase):
    def setUp(self):
        work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.shot = Shot(work, work, profile="dev")

    def exported(self, text, name):
        written(self.shot, "shot", text).walla("export", "-o", self.shot.work / "shot.usdc")
        self.stage = Usd.Stage.Open(str(self.shot.work / "shot.usdc"))
        return UsdGeom.Points(self.stage.GetPrimAtPath(f"/World/Particles/{name}"))

    def test_they_fly_as_a_closed_form_says_in_centimetres_with_z_up(self):
        sparks = """units = "cm"
            up = "Z"
            [[particles]]
            rig = "stock:sparks"
            position = [0, 100, 5000]
            direction = [1, 0, 0]
            radius = 0
            cone = 0
            drag = 0
            speed = 300
            size = "2 + age"
        """
        cloud = self.exported(WALKER + sparks, "sparks")
        age, ids = primvar(cloud, "age", 20), np.array(cloud.GetIdsAttr().Get(20))
        self.assertGreater(len(age), 300)
        self.assertEqual(len(set(ids)), len(ids))
        for frame, tolerance in ((20, 0.05), (20.25, 0.15)):
            time = age + (frame - 20) / 24
            wanted = np.stack([300 * time, 100 + 0 * time, 5000 - 490.5 * time**2], 1)
            np.testing.assert_allclose(cloud.ComputePointsAtTime(frame, 20), wanted, atol=tolerance)
        np.testing.assert_allclose(cloud.GetWidthsAttr().Get(20), 2 + age, atol=1e-3)
        _, now, later = np.intersect1d(ids, cloud.GetIdsAttr().Get(21), return_indices=True)
        self.assertGreater(len(now), 0.9 * len(ids))
        np.testing.assert_allclose(primvar(cloud, "age", 21)[later] - age[now], 1 / 24, atol=1e-4)
        extent, points = np.array(cloud.GetExtentAttr().Get(20)), np.array(cloud.GetPointsAttr().Get(20))
        self.assertTrue((extent[0] < points).all() and (points < extent[1]).all())
        self.assertTrue(UsdShade.MaterialBindingAPI(cloud).ComputeBoundMaterial()[0])

    def test_dust_rises_from_where_the_feet_have_been(self):
        cloud = self.exported(WALKER + 'particles = [{ rig = "stock:dust", on = "lead", footfalls = true }]', "dust")
        young = [np.array(cloud.GetPointsAttr().Get(at))[primvar(cloud, "age", at) < 1 / 24] for at in range(1, 49)]
        puffs = np.array([[at, *own.mean(axis=0)] for at, own in enumerate(young) if len(own)])
        self.assertIn(1 + np.sum(np.diff(puffs[:, 0]) > 1), (3, 4, 5))
        self.assertLess(np.abs(puffs[:, 2:]).max(), 0.25)
        self.assertAlmostEqual(np.polyfit(puffs[:, 0] / 24, puffs[:, 1], 1)[0], 1.3, delta=0.3)

    def test_snow_has_its_density_and_its_speed(self):
        snow = "camera = { position = [0, 50, 0] }\nsnow = { density = 20, speed = 2, export_range = 6 }"
        cloud = self.exported(WALKER + snow, "snow")
        away = np.linalg.norm(np.array(cloud.GetPointsAttr().Get(9)) - [0, 50, 0], axis=1)
        self.assertAlmostEqual(np.sum(away < 5) / (4 / 3 * np.pi * 5**3), 20, delta=0.6)
        np.testing.assert_allclose(np.mean(cloud.GetVelocitiesAttr().Get(9), axis=0), [0, -2, 0], atol=0.06)

    def test_the_lights_on_smoke_sum_to_its_pass_and_that_goes_over_the_plain_frame(self):
        lit = """camera = { position = [0, 1.2, 5], look_at = [0, 1.2, 0] }
            light = [{ position = [2, 2, 2], strength = 30, group = "lamp" }]
            render = { size = [96, 64], samples = 16, denoise = false, noise = 0, passes = ["effects"] }
            particles = [{ position = [0, 0.3, 1], rate = 300, shadow = 0 }]
        """
        shot = written(self.shot, "lit", WALKER + lit)
        shots = (shot, shot.changed("particles.0.rate=0"), shot.changed('render.pack_lights=["lamp","sun","sky"]'))
        whole, plain, packed = (rendered(own)[1][0] for own in shots)
        smoke, alpha = whole.layer("effects"), whole.layer("effects", "A")
        self.assertGreater(alpha.max(), 0.5)
        parts = {name: whole.layer(f"effects_{name}") for name in ("lamp", "sun", "sky")}
        np.testing.assert_allclose(sum(parts.values()), smoke, atol=1e-4)
        self.assertTrue(all(own.max() > 0.01 for own in parts.values()))
        over = smoke + plain.layer() * (1 - alpha)
        self.assertLess(np.abs(over - whole.layer()).mean(), 0.002 * whole.layer().mean())
        for channel, own in zip(np.moveaxis(packed.layer("effects_lights"), 2, 0), parts.values(), strict=True):
            self.assertGreater(np.corrcoef(channel.ravel(), own.mean(axis=2).ravel())[0, 1], 0.99)
