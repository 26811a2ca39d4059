"""Measures skirts and ragdolls on exported points and joints, with OpenUSD and the shared judge."""

import json
import re
import unittest

import numpy as np
from judging import assert_judged
from pxr import Usd, UsdGeom, UsdLux, UsdSkel
from scipy.spatial import cKDTree
from test_usd import ROOT, SHARED, Case, Shot, roots

TOWNSFOLK = SHARED / "data/characters/townsfolk"
WOMEN = f"""
[cast.folk]
bodies = ["{TOWNSFOLK}/woman.glb", "{TOWNSFOLK}/old_woman.glb"]
clips = ["{SHARED}/data/mocap/cmu/locomotion/*.bvh", "{SHARED}/data/characters/mesh2motion/human-base-animations.glb#Idle_Loop"]
actions = {{ twirl = "stock:pageant#twirl", get_up = "stock:clips#get_up" }}
slots = {{ legs = ["{TOWNSFOLK}/wardrobe.glb#legs_skirt"] }}
"""
LOOSE = 'loose = [{ skirt = "legs_skirt" }]\n'
CUES = {
    "walks": "{ wander = 6, pause = 0, speed = [0.9, 1.7] }",
    "runs": "{ wander = 14, pause = 0, speed = [2.6, 3.9] }",
    "spins": '{ idle = true }, { when = { frame = 5 }, play = "twirl", loop = true, rate = [1.2, 1.7] }',
}


def group(name, cue, count=4):
    return f'[[group]]\nname = "{name}"\ncount = {count}\nplace = {{ disc = [0, 0, 0], radius = 30 }}\ncue = [{cue}]\n'


def meshes(root):
    """An agent's skin, which has most points, and its skirt."""
    own = [UsdGeom.Mesh(it) for it in Usd.PrimRange(root, Usd.TraverseInstanceProxies()) if it.IsA(UsdGeom.Mesh)]
    return max(own, key=lambda mesh: len(points(mesh, 1))), next(it for it in own if "skirt" in it.GetPrim().GetName())


def points(mesh, frame):
    return np.array(mesh.GetPointsAttr().Get(frame))


def normals(mesh, frame):
    counts, corners = (
        np.array(own.Get(frame)) for own in (mesh.GetFaceVertexCountsAttr(), mesh.GetFaceVertexIndicesAttr())
    )
    at, first = points(mesh, frame), np.cumsum(counts) - counts
    faces, sums = np.cross(*(at[corners[first + step]] - at[corners[first]] for step in (1, 2))), np.zeros_like(at)
    np.add.at(sums, corners, np.repeat(faces, counts, 0))
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)


def in_legs(root):
    """For each point of a skinned agent's skin, whether a joint of a leg moves it most."""
    binding = UsdSkel.BindingAPI(meshes(root)[0])
    joints, weights = (
        np.array(own.Get()) for own in (binding.GetJointIndicesPrimvar(), binding.GetJointWeightsPrimvar())
    )
    width = binding.GetJointIndicesPrimvar().GetElementSize()
    heaviest = np.take_along_axis(joints.reshape(-1, width), weights.reshape(-1, width).argmax(1)[:, None], 1)[:, 0]
    skeleton = next(it for it in Usd.PrimRange(root, Usd.TraverseInstanceProxies()) if it.IsA(UsdSkel.Skeleton))
    names = UsdSkel.Skeleton(skeleton).GetJointsAttr().Get()
    return np.array([bool(re.search("thigh|upleg|upperleg", name, re.IGNORECASE)) for name in names])[heaviest]


def inside(root, is_leg, frame):
    """The share of a skirt's points that are over a millimetre under the skin of a leg."""
    skin, skirt = meshes(root)
    body, cloth = points(skin, frame), points(skirt, frame)
    _, near = cKDTree(body).query(cloth)
    return np.mean((np.einsum("ij,ij->i", body[near] - cloth, normals(skin, frame)[near]) > 0.001) & is_leg[near])


class Dynamics(Case):
    def shot(self, text, frames):
        folder = self.folder()
        (folder / "shot.toml").write_text(f"frames = [1, {frames}]\n{text}")
        return Shot(folder / "shot.toml", folder, profile="dev")

    def worst_shares(self, text):
        shot, worst = self.shot(text + "".join(group(name, cue) for name, cue in CUES.items()), 120), {}
        skinned, baked = (
            self.exported(shot, "skinned.usdc", "--frames=1-1"),
            self.exported(shot, "baked.usdc", "--baked"),
        )
        for name, root in roots(skinned).items():
            is_leg, own = in_legs(root), baked.GetPrimAtPath(f"/World/Crowd/{name}")
            self.assertGreater(is_leg.sum(), 500)
            kind = name.split("_")[0]
            worst[kind] = max([worst.get(kind, 0)] + [inside(own, is_leg, frame) for frame in range(1, 121)])
        print("the most of a skirt inside a leg:", {kind: f"{share:.2%}" for kind, share in worst.items()})
        return shot, worst

    def test_the_skirt_stays_out_of_the_legs_and_exports_as_it_deforms(self):
        shot, worst = self.worst_shares(WOMEN + LOOSE)
        self.assertLess(max(worst.values()), 0.005)
        cache = json.loads(shot.walla("sim").output)["cache"]
        self.assert_skins_as_deform(self.exported(shot, "all.usdc", "--frames=40-41"), cache, 41)

    def test_the_skirt_of_someone_who_stands_stock_still_does_not_jitter(self):
        header, rows = (SHARED / "data/mocap/cmu/locomotion/14_37.bvh").read_text().split("Frames:")
        take, pose = self.folder() / "still.bvh", rows.splitlines()[100] + "\n"
        take.write_text(f"{header}Frames: 240\nFrame Time: 0.033333\n{pose * 240}")
        text = WOMEN.replace("actions = { ", f'actions = {{ still = "{take}", ') + LOOSE
        stage = self.exported(self.shot(text + group("a", '{ play = "still", loop = true }'), 72), "a.usdc", "--baked")
        for root in stage.GetPrimAtPath("/World/Crowd").GetChildren():
            skirt = np.array([points(meshes(root)[1], frame) for frame in range(24, 73)])
            shake = np.linalg.norm(np.diff(skirt, 2, axis=0), axis=2)
            print(
                f"a still skirt's second difference: {1e3 * np.quantile(shake, 0.99):.2f} mm, at most {1e3 * shake.max():.2f}"
            )
            self.assertLess(shake.max(), 0.001)

    def test_going_into_a_ragdoll_and_out_of_it_passes_the_judges_flick(self):
        cues = {
            "fainting": "{ idle = true }, { when = { frame = [10, 30] }, ragdoll = { lie = 6 } }",
            "tripping": "{ go_along = [1, 0, 0] }, { when = { frame = [10, 30] }, ragdoll = { lie = 6 } }",
            "wounded": '{ go_along = [1, 0, 0] }, { when = { frame = 20 }, ragdoll = { limp = "left_arm" }, duration = 50 }',
        }
        for name, cue in cues.items():
            with self.subTest(name):
                shot = self.shot(WOMEN + group(name, cue, 12), 230)
                shot.walla("export", "-o", shot.work / "falls.usdc")
                assert_judged(self, shot.work / "falls.usdc", "--want", "flick<=80")

    def test_the_meadow_exports_its_grass_and_its_lights(self):
        shot = Shot(
            ROOT / "crates/walla/shots/meadow.toml", self.folder(), ["frames=[1,3]", "grass.0.density=0.05"], "dev"
        )
        stage = self.exported(shot, "meadow.usdc")
        self.assert_valid(stage)
        grass = UsdGeom.PointInstancer(stage.GetPrimAtPath("/World/Grass/grass"))
        first, last = (np.array(grass.ComputeInstanceTransformsAtTime(frame, frame)) for frame in (1, 3))
        self.assertAlmostEqual(len(first) / (40 * 27 * 350 * 0.05), 1, delta=0.05)
        np.testing.assert_allclose(first[:, 3, 1], -0.07 * first[:, 3, 0], atol=0.01)
        self.assertGreater(np.abs(first - last).max(), 0.01)
        self.assertGreater(sum(prim.IsA(UsdLux.SphereLight) for prim in stage.Traverse()), 10)


if __name__ == "__main__":
    unittest.main()
