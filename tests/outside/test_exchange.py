"""Checks glTF, FBX and BVH exports with Blender and the glTF Validator."""

import json
import sys
import unittest

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel
from scipy.spatial import cKDTree
from test_usd import BLENDER_FROM_Y_UP, SHARED, Case, Shot, deformed, in_blender, reference, roots, run

# npm puts the validator beside Python's packages.
VALIDATE = """
const [modules, path] = process.argv.slice(1), fs = require("fs"), paths = require("path");
const beside = async name => fs.readFileSync(paths.join(paths.dirname(path), decodeURIComponent(name)));
require(paths.join(modules, "node_modules/gltf-validator"))
    .validateBytes(fs.readFileSync(path), { externalResourceFunction: beside })
    .then(report => console.log(JSON.stringify(report.issues.messages.filter(issue => issue.severity == 0))));
"""

BVH_JOINTS = """
import bpy, json, sys
path, out, frame = sys.argv[1:]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_anim.bvh(filepath=path, frame_start=1)
bpy.context.scene.frame_set(int(frame))
rig = bpy.context.object
json.dump([list(rig.matrix_world @ bone.head) for bone in rig.pose.bones], open(out, "w"))
"""

DRESSED = """
frames = [1, 12]
units = "cm"
up = "z"
set.mesh = "stock:square"
[cast.folk]
bodies = ["stock:people"]
clips = ["stock:clips"]
[[group]]
name = "a"
count = 4
place = { box = [[500, 500, 0], [900, 900, 0]] }
cue = [{ go_to = [2000, 600, 0], within = 300, face = { smile = 1, talk = 1 } }]
"""


def validator_errors(path):
    return json.loads(run("node", "-e", VALIDATE, sys.prefix, path).output)


class Exchange(Case):
    @classmethod
    def setUpClass(cls):
        cls.plaza = Shot(SHARED / "shots/plaza.toml", cls.folder(), profile="dev")
        work = cls.folder()
        (work / "dressed.toml").write_text(DRESSED)
        cls.dressed = Shot(work / "dressed.toml", work, profile="dev")

    def written(self, shot, name, *options):
        shot.walla("export", "-o", shot.work / name, *options)
        return shot.work / name, json.loads(shot.walla("sim").output)["cache"]

    def furthest(self, meshes, wanted):
        """How far any of Blender's points is from those wanted, and the share of those that it has. It leaves out the
        ones that a garment covers."""
        seen = np.concatenate(meshes)
        return cKDTree(wanted).query(seen)[0].max(), np.mean(cKDTree(seen).query(wanted)[0] < 1e-3)

    def test_the_validator_finds_no_error(self):
        awkward = self.folder()
        reference("awkward", awkward, 0.01, "Z")
        crowd = Shot(awkward / "crowd.walla", awkward, profile="dev")
        for shot, name in (self.plaza, "all.glb"), (self.dressed, "a b.gltf"), (crowd, "awkward.glb"):
            with self.subTest(name):
                shot.walla("export", "-o", shot.work / name)
                self.assertEqual(validator_errors(shot.work / name), [])
        text = self.dressed.work / "a b.gltf"
        text.write_text(text.read_text().replace('"POSITION"', '"PLACE"'))
        self.assertNotEqual(validator_errors(text), [])

    def test_blender_has_every_agent_of_a_gltf_where_deform_does(self):
        (path, cache), frames = self.written(self.plaza, "few.glb", "--frames", "1120-1125"), (1120, 1125)
        seen, worst = in_blender(path, *frames), 0
        for at, frame in enumerate(frames):
            agents = deformed(cache, frame, 300)
            self.assertEqual(len(agents), 300)
            for agent in agents:
                own = [mesh["frames"][at] for mesh in seen["meshes"] if mesh["agent"] == agent["name"]]
                apart, share = self.furthest(own, np.concatenate(agent["parts"]) @ BLENDER_FROM_Y_UP)
                worst = max(worst, apart)
                self.assertEqual(share, 1, agent["name"])
        print(f"\nglTF in Blender: {worst * 1000:.3f} mm")
        self.assertLess(worst, 1e-3)

    def test_blender_has_a_dressed_talking_agent_from_gltf_and_from_fbx(self):
        for name in "one.glb", "one.fbx":
            with self.subTest(name):
                path, cache = self.written(self.dressed, name, "--agents", "a_0")
                meshes = [mesh for mesh in in_blender(path, 9)["meshes"] if mesh["agent"] in ("a_0", None)]
                wanted = np.concatenate(deformed(cache, 9)[0]["parts"]) / 100
                apart, share = self.furthest([mesh["points"] for mesh in meshes], wanted)
                self.assertLess(apart, 1e-3)
                self.assertGreater(share, 0.5)

    def test_blender_plays_an_fbx_point_for_point(self):
        (path, cache), frames = self.written(self.plaza, "one.fbx", "--agents", "east_0"), (1001, 1130, 1240)
        seen = in_blender(path, *frames)
        self.assertTrue(all(width > 0 for mesh in seen["meshes"] for width in mesh["images"]))
        for at, frame in enumerate(frames):
            self.assert_blender_has(seen, at, [it for it in deformed(cache, frame, 300) if it["name"] == "east_0"])

    def test_blender_has_the_joints_of_a_bvh_where_openusd_has_them(self):
        path, _ = self.written(self.plaza, "one.bvh", "--agents", "east_0")
        run(sys.executable, "-c", BVH_JOINTS, path, path.with_suffix(".json"), 130)
        stage = self.exported(self.plaza, "one.usdc", "--agents", "east_0")
        (skeleton,) = (UsdSkel.Skeleton(it) for it in Usd.PrimRange(roots(stage)["east_0"]) if it.IsA(UsdSkel.Skeleton))
        cache, places = UsdSkel.Cache(), UsdGeom.XformCache(1130)
        wanted = [it.ExtractTranslation() for it in cache.GetSkelQuery(skeleton).ComputeJointWorldTransforms(places)]
        seen = json.loads(path.with_suffix(".json").read_text())
        self.assertLess(cKDTree(seen).query(np.array(wanted) @ BLENDER_FROM_Y_UP)[0].max(), 1e-3)


if __name__ == "__main__":
    unittest.main()
