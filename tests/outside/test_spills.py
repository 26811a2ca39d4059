"""Has OpenUSD read a spill's surface, and measures it."""

import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))

from programs import Shot

POUR = """
frames = [1, 49]
units = "cm"
up = "z"
cast.town = { bodies = ["stock:people#ben"], clips = ["stock:clips"] }
group = [{ place = { box = [[-150, 0, 0], [-150, 0, 0]] }, cue = [{ go_along = [1, 0, 0] }] }]
spill = [{ position = [0, 0, 50], flow = 30, during = [1, 25], size = 2 }]
"""


class Spills(unittest.TestCase):
    def test_the_surface_holds_what_was_poured_and_moves_as_its_velocities_say(self):
        work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (work / "pour.toml").write_text(POUR)
        Shot(work / "pour.toml", work, profile="dev").walla("export", "-o", work / "pour.usdc")
        stage = Usd.Stage.Open(str(work / "pour.usdc"))
        mesh = UsdGeom.Mesh(stage.GetPrimAtPath("/World/Surfaces/spill/surface"))
        self.assertEqual(len(mesh.GetPointsAttr().Get(1)), 0)
        errors = {}
        for frame in range(5, 50, 2):
            points, corners = mesh.GetPointsAttr().Get(frame), mesh.GetFaceVertexIndicesAttr().Get(frame)
            counts = mesh.GetFaceVertexCountsAttr().Get(frame)
            self.assertTrue(UsdGeom.Mesh.ValidateTopology(corners, counts, len(points))[0])
            self.assertEqual(len(UsdGeom.PrimvarsAPI(mesh).GetPrimvar("foam").Get(frame)), len(points))
            a, b, c = np.array(points, dtype=float)[np.reshape(corners, (-1, 3)).T]
            heights = np.maximum([a[:, 2], b[:, 2], c[:, 2]], 0).mean(axis=0)
            litres = 30 * min((frame - 1) / 24, 1)
            errors[frame] = np.cross(b - a, c - a)[:, 2] @ heights / 2000 / litres - 1
        print("\nthe mesh against what was poured:", *(f"{frame}: {error:+.1%}" for frame, error in errors.items()))
        # A jet that has only begun, and the spray of a kick, put a few frames further out.
        self.assertLess(max(abs(errors[frame]) for frame in (13, 25, 37, 49)), 0.05)
        self.assertLess(max(map(abs, errors.values())), 0.08)
        now, later = (np.array(mesh.ComputePointsAtTime(time, 13)) for time in (13, 13.24))
        fallen = (now - later)[np.abs(now[:, 2] - 30) < 3, 2].mean()
        self.assertAlmostEqual(fallen, np.sqrt(200**2 + 2 * 981 * 20) / 100, delta=0.2)
