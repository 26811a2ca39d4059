"""Baked rigs, as OpenUSD, the glTF Validator, Blender and Dem Bones see them."""

import json
import sys
import unittest

import numpy as np
from capturing import DATA, walla
from gltf_reference import Gltf
from hosting import wheel
from judging import assert_judged
from pxr import Usd
from scipy.spatial import cKDTree
from test_exchange import validator_errors
from test_usd import BLENDER_FROM_Y_UP, ROOT, Case, run

# The first of those puts the benchmarks on the path.
# isort: split
from baking import MAN, dem_bones, rms, units_of
from point_files import played, rest_of, write_obj, write_pc2

BONE = DATA / "meshseq/dem_bones"
WALKING = """
frames = [1, 72]
cast.folk = { bodies = ["baked.glb"], clips = ["stock:clips"], muscles = false }
camera = { position = [0, 1.5, 9], look_at = [0, 1.1, 0] }
render = { size = [480, 270] }
[[group]]
name = "east"
count = 8
place = { box = [[-4, 0, -3], [0, 0, 2]] }
cue = [{ go_along = [1, 0, 0] }]
"""


class Files(Case):
    @classmethod
    def setUpClass(cls):
        cls.work, take = cls.folder(), DATA / "mocap/cmu/actions/14_24.bvh"
        cls.skeleton, cls.cache, cls.out = cls.work / "man.usdc", cls.work / "man.pc2", cls.work / "baked.usdc"
        walla("retarget", take, "--to", MAN, "--fps=12", "-o", cls.skeleton)

    def test_a_skin_that_openusd_played_is_recovered(self):
        write_pc2(self.cache, poses := played(self.skeleton, "classicLinear"))
        walla("bake", self.cache, "--skeleton", self.skeleton, "-o", self.out)
        self.assertLess(np.linalg.norm(played(self.out) - poses, axis=2).max(), 1e-5)

    def test_other_programs_play_correctives_as_the_report_says(self):
        write_pc2(self.cache, poses := played(self.skeleton, "dualQuaternion"))
        options, glb = (self.cache, "--skeleton", self.skeleton, "--correctives=16", "-o"), self.work / "baked.glb"
        report = walla("bake", *options, self.out)
        self.assert_valid(Usd.Stage.Open(str(self.out)))
        self.assertAlmostEqual(rms(own := played(self.out), poses) / report["fitted"]["rms_mm"], 1, delta=0.01)
        self.assertLess(report["held_out"]["rms_mm"], 0.5 * report["uncorrected"]["rms_mm"])
        walla("bake", *options, glb)
        self.assertEqual(validator_errors(glb), [])
        self.assertLess(cKDTree(own[12]).query(np.concatenate(Gltf(glb).points(0, 1.0)))[0].max(), 1e-4)

    def test_a_rest_mesh_in_its_own_space_is_set_on_a_skeleton_that_stands_elsewhere(self):
        write_pc2(self.cache, poses := played(self.skeleton, "classicLinear"))
        rest, faces = rest_of(self.skeleton)
        write_obj(self.work / "rest.obj", 100 * (rest @ BLENDER_FROM_Y_UP + [3, 0, 1]), faces)
        walla("bake", self.cache, "--skeleton", self.skeleton, "--rest", self.work / "rest.obj", "-o", self.out)
        self.assertLess(rms(played(self.out), poses), 0.05)

    def test_placed_bones_are_no_worse_than_dem_bones(self):
        walla("export", BONE / "Bone_Anim.abc", "-o", self.work / "bone.usdc")
        poses, faces = played(self.work / "bone.usdc"), rest_of(self.work / "bone.usdc")[1]
        for bones in 5, 12:
            self.assertEqual(walla("bake", BONE / "Bone_Anim.abc", "--bones", bones, "-o", self.out)["joints"], bones)
            self.assertLess(rms(played(self.out), poses), dem_bones(poses[0], poses, faces, bones, True)[0])
        self.assert_valid(Usd.Stage.Open(str(self.out)))

    def test_face_bones_give_each_unit_and_are_read_back(self):
        walla("calisthenic", MAN, "-o", self.work / "moves.usdc")
        wanted = units_of(self.work / "moves.usdc", rest := rest_of(self.work / "moves.usdc")[0])
        self.assertEqual(walla("bake", MAN, "--face", "-o", self.out)["face_controls"], 52)
        self.assertLess(rms(played(self.out)[1:], wanted), 0.12)
        walla("controls", self.out, "-o", self.work / "controls.json")
        values = np.array(list(json.loads((self.work / "controls.json").read_text())["controls"].values()))
        # He has no tongue, so that unit moves nothing and cannot be read back.
        is_seen = (wanted != rest).any(axis=(1, 2))
        self.assertLess(np.abs(values - np.eye(52, 53, 1)[is_seen]).max(), 0.01)

    def test_smoothing_halves_the_worst_stretch_of_a_simulated_skirt(self):
        walk, work = self.work / "walk.glb", self.work
        walla("retarget", DATA / "mocap/cmu/locomotion/14_04.bvh", "--to", MAN, "--fps=24", "-o", walk)
        run(sys.executable, ROOT / "benches/skirt.py", walk, "pelvis", work)
        skirt = work / "skirt.pc2", "--rest", work / "skirt.obj", "--skeleton", walk, "-o", self.out
        rough, smooth = (walla("bake", *skirt, option)["fitted"] for option in ("--smooth=0", "--smooth"))
        self.assertLess(smooth["stretch_percent"], 0.5 * rough["stretch_percent"])
        self.assertLess(smooth["rms_mm"], 1.15 * rough["rms_mm"])

    def test_a_real_cache_in_another_order_than_its_mesh_is_refused(self):
        folder = DATA / "meshseq/max_point_cache"
        cache, rest = next(folder.glob("*/*.pc2")), folder / "max_cache_box_44.obj"
        with self.assertRaisesRegex(RuntimeError, "in another order than"):
            walla("bake", cache, "--rest", rest, "--bones=4", "-o", self.work / "box.glb")
        self.assertFalse(list(self.work.glob("box*")))


class FromBlender(Case):
    @classmethod
    def setUpClass(cls):
        cls.work = work = cls.folder()
        (work / "walking.toml").write_text(WALKING)
        run(sys.executable, ROOT / "integrations/blender/build.py", wheel(), "-o", work / "walla.zip")
        script = ROOT / "tests/outside/blender_baking.py", work / "walla.zip", MAN, work / "walking.toml"
        run("env", f"BLENDER_USER_RESOURCES={work}/blender", sys.executable, *script)
        cls.seen = json.loads((work / "seen.json").read_text())

    def test_the_scene_is_left_as_it_was_and_a_remeshed_rig_is_refused(self):
        self.assertTrue(self.seen["unchanged"])
        self.assertIn("vertices as the rig moves", self.seen["refusal"])

    def test_in_a_crowd_it_is_nearer_to_the_whole_rig_than_its_own_skin_is(self):
        self.assertGreater(self.seen["poses"], 10)
        self.assertLess(self.seen["baked"], 0.85 * self.seen["linear"])

    def test_blender_plays_it_with_the_correctives_that_go_below_zero(self):
        wanted = np.concatenate(Gltf(self.work / "baked.glb").points(0, 40 / 24)) @ BLENDER_FROM_Y_UP
        self.assertLess(cKDTree(wanted).query(np.load(self.work / "played.npy"))[0].max(), 1e-4)
        self.assertLess(self.seen["lowest"], -0.1)

    def test_it_walks_with_its_face_and_its_materials(self):
        own = Gltf(self.work / "baked.glb").json
        self.assertEqual(validator_errors(self.work / "baked.glb"), [])
        self.assertLessEqual(
            {"jawOpen", "pose_fix_01"}, {name for it in own["meshes"] for name in it["extras"]["targetNames"]}
        )
        self.assertEqual(len(own["materials"]), len(Gltf(MAN).json["materials"]))
        walla("export", self.work / "walking.toml", "-o", self.work / "crowd.usdc")
        assert_judged(
            self, self.work / "crowd.usdc", "--want", "agents==8", "travel>=2.5", "slip<=3", "sink<=2", "hover<=3"
        )


if __name__ == "__main__":
    unittest.main()
