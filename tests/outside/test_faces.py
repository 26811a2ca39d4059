"""Measures every control on every head from a USD export, with OpenUSD's blend shapes and landmarks of its own.

Run as a program, it prints how far each control's relative travel differs among the heads.
"""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from pxr import Usd, UsdGeom, UsdSkel, Vt
from scipy.spatial import cKDTree

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
sys.path.insert(0, str(ROOT / "benches"))

from programs import Shot

# What each control's travel is measured against.
FEATURES = {
    "eye span": "brow_inner_up brow_outer_up brow_down cheek_raise cheek_puff sneer",
    "eye opening": "eye_wide squint",
    "eyeball": "look_up look_down look_left look_right",
    "face height": "jaw_open jaw_forward jaw_left jaw_right",
    "mouth width": "smile frown dimple stretch press upper_lip_up lower_lip_down pucker funnel mouth_left mouth_right "
    "upper_lip_roll lower_lip_roll upper_lip_shrug chin_raise tongue_out",
}
CONTROLS = {control: feature for feature, controls in FEATURES.items() for control in controls.split()}
POSES = {"neutral": {}, **{control: {control: 1} for control in CONTROLS}}
POSES |= {"blink": {"blink": 1}, "half blink": {"blink": 0.5}, "half smile": {"smile": 0.5}}
POSES |= {"lips_close": {"jaw_open": 1, "lips_close": 1}}
SHOT = f"""
frames = [1, {len(POSES)}]
include = ["{SHARED / "shots/folk.toml"}"]
[cast.folk.slots]
head = ["{SHARED / "data/characters/townsfolk/man.glb"}#head_*", "none"]
[cast.stock]
bodies = ["stock:people", "stock:elf"]
"""
GROUP = """
[[group]]
name = "{0}"
cast = "{0}"
count = 700
cue = [{{ idle = true, face = {{ hold_gaze = 1, hold_lids = 1, {1} }} }}]
"""


def keyed():
    """Controls whose keys give one pose on each frame."""
    names = sorted({control for pose in POSES.values() for control in pose})
    keys = {name: [[frame, pose.get(name, 0)] for frame, pose in enumerate(POSES.values(), 1)] for name in names}
    return ", ".join(f"{name} = {{ keys = {own} }}" for name, own in keys.items())


class Head:
    """The skin and the eyeballs of one agent in each pose, before skinning."""

    def __init__(self, cache, root):
        cache.Populate(root, Usd.PrimDefaultPredicate)
        (binding,) = cache.ComputeSkelBindings(root, Usd.PrimDefaultPredicate)
        self.animation = cache.GetSkelQuery(binding.GetSkeleton()).GetAnimQuery()
        targets = {target.GetPrim().GetName(): target for target in binding.GetSkinningTargets()}
        self.skin, self.eyes = (self.poses(targets[name]) for name in ("body", "eyes"))
        self.tongue = self.poses(targets["tongue"]) if "tongue" in targets else None
        self.faces = [
            np.array(UsdGeom.Mesh(targets[name].GetPrim()).GetFaceVertexIndicesAttr().Get()).reshape(-1, 3)
            for name in ("body", "eyes")
        ]
        self.ball = self.eyes["neutral"][self.eyes["neutral"][:, 0] > 0]
        self.middle = (self.ball.min(0) + self.ball.max(0)) / 2

    def poses(self, target):
        query = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(target.GetPrim()))
        indices, offsets = query.ComputeBlendShapePointIndices(), query.ComputeSubShapePointOffsets()
        rest, found = UsdGeom.Mesh(target.GetPrim()).GetPointsAttr().Get(), {}
        for frame, name in enumerate(POSES, 1):
            named = dict(zip(self.animation.GetBlendShapeOrder(), self.animation.ComputeBlendShapeWeights(frame)))
            weights = Vt.FloatArray([named.get(shape, 0) for shape in target.GetBlendShapeOrder()])
            points = Vt.Vec3fArray(rest)
            assert query.ComputeDeformedPoints(*query.ComputeSubShapeWeights(weights), indices, offsets, points)
            found[name] = np.array(points)
        return found

    def moves(self, pose, mesh=None):
        mesh = mesh or self.skin
        return np.linalg.norm(mesh[pose] - mesh["neutral"], axis=1)

    def opening(self, pose):
        """How much of the left eyeball shows from the front, along an upright line through the pupil."""
        heights = self.middle[1] + np.arange(-0.015, 0.015, 5e-5)
        rays = np.stack([np.full_like(heights, self.middle[0]), heights], axis=1)
        depths = []
        for points, faces in zip((self.skin[pose], self.eyes[pose]), self.faces, strict=True):
            corners = points[faces]
            corners = corners[(np.abs(corners - self.middle).max(2) < 0.03).all(1)]
            corners = corners[(corners[..., 0].min(1) <= rays[0, 0]) & (corners[..., 0].max(1) >= rays[0, 0])]
            to = corners[None, :, :, :2] - rays[:, None, None]
            after, last = np.roll(to, -1, 2), np.roll(to, -2, 2)
            areas = after[..., 0] * last[..., 1] - after[..., 1] * last[..., 0]
            weights = areas / (areas.sum(2, keepdims=True) + 1e-30)
            depths.append(np.where((weights >= 0).all(2), (weights * corners[..., 2]).sum(2), -1).max(1))
        return 5e-5 * np.count_nonzero(depths[1] > depths[0])

    def parting(self, pose):
        """How far the lips are apart, between the foremost two points that touch at rest and that the jaw parts."""
        rest = self.skin["neutral"]
        near = np.flatnonzero((np.abs(rest[:, 0]) < 0.004) & (np.abs(rest[:, 1] - self.middle[1]) < 0.15))
        upper, lower = near[cKDTree(rest[near]).query_pairs(0.002, output_type="ndarray")].T
        gaps = {name: (points - rest)[upper, 1] - (points - rest)[lower, 1] for name, points in self.skin.items()}
        parted = np.abs(gaps["jaw_open"]) > 0.7 * np.abs(gaps["jaw_open"]).max()
        return gaps[pose][np.where(parted, rest[upper, 2], -1).argmax()]

    def features(self):
        rest = self.skin["neutral"]
        # Walla finds the corners from smile, frown and dimple, so these come from two other controls that pull on them.
        corners = [rest[self.moves(pose) > 0.92 * self.moves(pose).max()] for pose in ("stretch", "press")]
        jaw = rest[(self.moves("jaw_open") > 0.6 * self.moves("jaw_open").max()) & (np.abs(rest[:, 0]) < 0.01)]
        return {
            "eye span": 2 * self.middle[0],
            "eye opening": self.opening("neutral"),
            "eyeball": np.ptp(self.ball, axis=0)[:2].mean() / 2,
            "face height": self.middle[1] - jaw[:, 1].min(),
            "mouth width": sum(np.abs(own[:, 0]).mean() for own in corners),
        }

    def travels(self):
        sizes, found = self.features(), {}
        for control, feature in CONTROLS.items():
            mesh = self.eyes if feature == "eyeball" else self.tongue if control == "tongue_out" else self.skin
            if mesh:
                found[control] = self.moves(control, mesh).max() / sizes[feature]
        found["blink"] = 1 - self.opening("blink") / sizes["eye opening"]
        found["half blink"] = 1 - self.opening("half blink") / sizes["eye opening"]
        found["half smile"] = self.moves("half smile").max() / sizes["mouth width"]
        found["lips_close"] = 1 - self.parting("lips_close") / self.parting("jaw_open")
        return found


def measure(work):
    """Each control's relative travel, by body and head."""
    path = work / "heads.toml"
    path.write_text(SHOT + "".join(GROUP.format(cast, keyed()) for cast in ("folk", "stock")))
    shot = Shot(path, work, profile="dev")
    agents = json.loads(shot.walla("cast").output)["agents"]
    ids = {(agent["look"]["body"], agent["look"]["head"]): agent["id"] for agent in agents}
    shot.walla("export", "-o", work / "heads.usdc", "--agents", ",".join(ids.values()))
    stage = Usd.Stage.Open(str(work / "heads.usdc"))
    roots = {prim.GetName(): UsdSkel.Root(prim) for prim in stage.Traverse() if prim.IsA(UsdSkel.Root)}
    return {head: Head(UsdSkel.Cache(), roots[name]).travels() for head, name in sorted(ids.items())}


def spreads(heads):
    """For each control: its greatest relative travel over its least, less 1, and the heads that have those."""
    found = {}
    for control in POSES.keys() - {"neutral"}:
        own = sorted((travels[control], head) for head, travels in heads.items() if control in travels)
        found[control] = (own[-1][0] / own[0][0] - 1, own[0], own[-1])
    return dict(sorted(found.items(), key=lambda each: -each[1][0]))


class Faces(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.heads = measure(Path(cls.enterClassContext(tempfile.TemporaryDirectory())))

    def test_all_heads_are_there(self):
        self.assertEqual(len(self.heads), 5 * 6 + 6 * 6)

    def test_each_control_travels_alike_on_all_heads(self):
        self.assertEqual({control: own for control, own in spreads(self.heads).items() if own[0] > 0.15}, {})

    def test_every_blink_closes(self):
        self.assertEqual([head for head, travels in self.heads.items() if travels["blink"] < 0.98], [])

    def test_half_a_smile_is_half_a_smile(self):
        for travels in self.heads.values():
            self.assertAlmostEqual(travels["half smile"] / travels["smile"], 0.5, places=2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, (spread, least, most) in spreads(measure(Path(folder))).items():
            print(f"{name:16} {spread:6.1%}   {least[0]:.3f} {' '.join(least[1]):24} {most[0]:.3f} {' '.join(most[1])}")
