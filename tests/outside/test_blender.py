"""The extension and the live rig, in real Blender."""

import json
import sys
import unittest

import numpy as np
from hosting import CENTIMETRES, imported, package, wheel
from PIL import Image
from scipy.spatial import cKDTree
from test_usd import BLENDER_FROM_Y_UP, ROOT, SHARED, Case, Shot, run
from usd_reference import screen

HERE = ROOT / "tests/outside"

RIGGED = """
frames = [1, 24]
cast.folk = {{ bodies = ["{body}"], clips = ["stock:clips"] }}
camera = {{ position = [0, 1.5, 5], look_at = [0, 1.1, 0] }}
render = {{ size = [480, 270], samples = 4 }}
[[group]]
name = "near"
count = 3
place = {{ box = [[-3, 0, -1], [-0.5, 0, 1]] }}
cue = [{{ go_along = [1, 0, 0.5], face = "smile" }}]
[[group]]
name = "far"
count = 5
place = {{ box = [[8, 0, -40], [16, 0, -30]] }}
"""


def picture(path):
    return np.array(Image.open(path), float)


class Extension(Case):
    @classmethod
    def setUpClass(cls):
        cls.work = work = cls.folder()
        text = CENTIMETRES.replace("go_along = [1, 0, 0]", 'follow = "lane"')
        cls.text = text + "[region.lane]\ncurve = [[-300, 0, 0], [3000, 0, 0]]\nwidth = 200\n"
        (work / "passing.toml").write_text(cls.text)
        run(sys.executable, ROOT / "integrations/blender/build.py", wheel(), "-o", work / "walla.zip")
        script = HERE / "blender_extension.py", work / "walla.zip", work / "passing.toml"
        run("env", f"BLENDER_USER_RESOURCES={work}/blender", sys.executable, *script)
        cls.seen, cls.crowd = json.loads((work / "seen.json").read_text()), imported().open(work / "out/passing.walla")

    def assert_shows(self, name, crowd, frame, level):
        wanted = np.concatenate([own.points for own in crowd.deform_many(crowd.agents, frame, level)])
        seen = np.load(self.work / f"{name}.npy")
        self.assertEqual(len(seen), len(wanted))
        self.assertLess(cKDTree(seen).query(wanted @ BLENDER_FROM_Y_UP)[0].max(), 1e-4)

    def test_it_installs_with_its_own_wheel_and_names_a_missing_shot(self):
        self.assertIn(str(self.work / "blender/extensions"), self.seen["package"])
        self.assertIn("missing.toml", self.seen["refusal"])

    def test_the_preview_is_light_and_the_render_has_full_detail(self):
        self.assert_shows("preview", self.crowd, 30, 4)
        self.assert_shows("final", self.crowd, 30, 0)
        self.assertEqual(self.seen["after"], len(np.load(self.work / "preview.npy")))

    def test_cycles_has_the_colours_and_the_blur_and_so_does_a_saved_file(self):
        sharp, blurred = (picture(self.work / f"{name}.png") for name in ("sharp", "blurred"))
        red, green, blue, alpha = sharp.transpose(2, 0, 1)
        for own, others in (red, green + blue), (blue, red + green):
            self.assertGreater(((own > 1.5 * others + 20) & (alpha == 255)).sum(), 50)
        edges = [((own[..., 3] > 20) & (own[..., 3] < 235)).sum() for own in (sharp, blurred)]
        self.assertGreater(edges[1], 2 * edges[0])
        before, same = (np.abs(picture(self.work / f"farm{frame:04}.png") - sharp).mean() for frame in (29, 30))
        self.assertLess(same, 0.05 * before)

    def test_the_set_the_curve_and_the_camera_reach_a_shot_that_includes_the_first(self):
        self.assertEqual((self.work / "passing.toml").read_text(), self.text)
        shot, crowd = Shot(self.seen["sent"], self.work / "out", profile="dev"), "out/passing.blender.walla"
        crowd = imported().open(self.work / crowd)
        self.assert_shows("sent", crowd, 40, 4)
        first, last = (crowd.pose("near_0", frame).world_from_agent[:3, 3] for frame in (1, 48))
        self.assertTrue(abs(last[1] - 0.2) < 0.01 and (last - first)[2] < -1.5, (first, last))
        stage = self.exported(shot, "sent.usdc", "--agents", "near_0")
        mark = screen(stage.GetPrimAtPath("/World/Camera"), [100, 200, 50], 40)
        np.testing.assert_allclose(mark, [self.seen["mark"][0], 1 - self.seen["mark"][1]], atol=1e-4)


class LiveRig(Case):
    def test_a_lattice_swells_the_heads_of_the_near_agents_alone(self):
        work, body = self.folder(), SHARED / "data/characters/townsfolk/man.glb"
        (work / "rigged.toml").write_text(RIGGED.format(body=body))
        run("env", f"PYTHONPATH={package()}", sys.executable, HERE / "blender_rig.py", body, work / "rigged.toml")
        moves = json.loads((work / "out/moves.json").read_text())
        self.assertEqual(list(moves["swollen"]), ["near_0", "near_1", "near_2"])
        # With no lattice, Blender's skinning is Walla's.
        self.assertLess(max(most for most, _ in moves["plain"].values()), 1e-3)
        self.assertTrue(all(most > 0.08 and legs < 1e-3 for most, legs in moves["swollen"].values()), moves)
        skinned, plain, swollen = (picture(work / f"out/{name}/rigged.0020.png") for name in ("skinned", *moves))
        wrong, changed = (np.abs(own - skinned).max(2) > 24 for own in (plain, swollen))
        self.assertTrue(wrong.sum() < 20 and changed[:110].sum() > 300, (wrong.sum(), changed[:110].sum()))


if __name__ == "__main__":
    unittest.main()
