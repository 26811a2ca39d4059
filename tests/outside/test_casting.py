"""Checks looks with OpenUSD, and garments with Blender's ray caster. Needs usd-core, numpy, bpy and ../shared."""

import collections
import json
import sys
import unittest

import numpy as np
from judging import assert_judged
from pxr import Usd, UsdGeom
from scipy.spatial import cKDTree
from test_usd import SHARED, Case, Shot, deformed, moved, roots, run, skinned

FOLK = SHARED / "data/characters/townsfolk"
MEN = SHARED / "data/characters/quaternius_men"
BODIES = ["man", "woman", "heavy_man", "old_woman", "tall_man"]
WARDROBE = SHARED / "shots/wardrobe.toml"
CLOTH = ("top", "coat", "legs", "shoes")
# Over a few strides, some pair of neighbours is in step by chance.
STOCK = """frames = [1, 240]
cast.town = { bodies = ["stock:people"], clips = ["stock:clips"] }
group = [{ count = 20, cue = [{ go_to = [0, 0, 90], face = "talk" }] }]
"""

# Skin is covered where, at rest, its normal leads to a garment that faces the same way within 50 cm, which takes in the
# insides of legs under a skirt. It pokes through where, in a pose, its normal leads to none within 10 cm, and one lies
# within 5 cm behind it and faces the same way. Shares are of the covered skin's area, in the worst of the poses.
POKES = """
import json, sys
import bpy, numpy as np
from mathutils.bvhtree import BVHTree
def normals(points, faces):
    a, b, c = (points[faces[:, corner]] for corner in range(3))
    sums, (_, welded) = np.zeros_like(points), np.unique(rest.round(5), axis=0, return_inverse=True)
    for corner in range(3):
        np.add.at(sums, welded[faces[:, corner]], np.cross(b - a, c - a))
    return sums[welded] / np.maximum(np.linalg.norm(sums[welded], axis=1, keepdims=True), 1e-12)
def meets(tree, point, way, far):
    _, facing, _, _ = tree.ray_cast(point, way, far)
    return None if facing is None else np.dot(facing, way)
shares = []
for case in np.load(sys.argv[1], allow_pickle=True):
    (rest, *posed), faces, shown = case["skin"], case["faces"], case["shown"]
    trees = [BVHTree.FromPolygons(points.tolist(), case["cloth_faces"].tolist()) for points in case["cloth"]]
    areas, (a, b, c) = np.zeros(len(rest)), (rest[faces[:, corner]] for corner in range(3))
    np.add.at(areas, faces, np.linalg.norm(np.cross(b - a, c - a), axis=1)[:, None])
    ways = normals(rest, faces)
    covered = [at for at in range(len(rest)) if (meets(trees[0], rest[at], ways[at], 0.5) or 0) > 0]
    worst = np.zeros(2)
    for points, tree in zip(posed, trees[1:]):
        ways = normals(points, faces)
        behind = [at for at in covered if (meets(tree, points[at], -ways[at], 0.05) or 0) < 0]
        pokes = [at for at in behind if (meets(tree, points[at], ways[at], 0.1) or 0) <= 0]
        worst = np.maximum(worst, [areas[np.intersect1d(pokes, shown).astype(int)].sum(), areas[pokes].sum()])
    shares.append((100 * worst / areas[covered].sum()).tolist())
print(json.dumps(shares))
"""


def listing(shot):
    return json.loads(shot.walla("cast").output)


def meshes(root):
    return [UsdGeom.Mesh(prim) for prim in Usd.PrimRange(root) if prim.IsA(UsdGeom.Mesh)]


class Looks(Case):
    def export(self, shot):
        self.usd = self.folder() / "looks.usdc"
        shot.walla("export", "-o", self.usd)
        return Usd.Stage.Open(str(self.usd))

    def assert_as_deformed(self, shot, stage, frames):
        """OpenUSD has each agent's parts and no others, where `deform` puts them."""
        cache, all_roots, worst = json.loads(shot.walla("sim").output)["cache"], roots(stage), 0
        for frame in frames:
            for agent in deformed(cache, frame, 40):
                root = all_roots[agent["name"]]
                world = UsdGeom.Xformable(root).ComputeLocalToWorldTransform(frame)
                for theirs, ours in zip(skinned(root, frame), agent["parts"], strict=True):
                    worst = max(worst, np.linalg.norm(moved(theirs, world) - ours, axis=1).max())
        print(f"\n{self.id()}: OpenUSD is within {1000 * worst:.4f} mm", file=sys.stderr)
        self.assertLess(worst, 0.0005)

    def assert_covered(self, stage):
        """Each agent's first mesh is its skin, and it takes a stride and more between the frames."""
        cases = []
        for root in roots(stage).values():
            own = meshes(root)
            cloth = [at for at, mesh in enumerate(own) if mesh.GetPrim().GetName().startswith(CLOTH)]
            poses = [[np.array(mesh.GetPointsAttr().Get()) for mesh in own]]
            poses += [skinned(root, frame) for frame in range(12, 42, 3)]
            whole = [np.array(mesh.GetFaceVertexIndicesAttr().GetPropertyStack(0)[-1].default) for mesh in own]
            firsts = np.cumsum([0, *(len(poses[0][at]) for at in cloth[:-1])])
            faces = [whole[at] + first for at, first in zip(cloth, firsts, strict=True)]
            case = {"skin": [pose[0] for pose in poses], "faces": whole[0].reshape(-1, 3)}
            case["shown"] = np.unique(own[0].GetFaceVertexIndicesAttr().Get())
            case["cloth"] = [np.vstack([pose[at] for at in cloth]) for pose in poses]
            cases.append(case | {"cloth_faces": np.concatenate(faces).reshape(-1, 3)})
        np.save(self.usd.with_name("cases.npy"), cases)
        shares = np.array(json.loads(run(sys.executable, "-c", POKES, self.usd.with_name("cases.npy")).output))
        shown, whole = shares.max(0)
        print(f"\n{self.id()}: at most {shown:.2f}% pokes, or {whole:.2f}% with no skin left out", file=sys.stderr)
        self.assertLess(shown, 1)


class Wardrobe(Looks):
    @classmethod
    def setUpClass(cls):
        cls.shot = Shot(WARDROBE, cls.folder(), profile="dev")

    def test_no_agent_breaks_a_rule_and_the_odds_hold(self):
        found = listing(self.shot)
        looks = [agent["look"] for agent in found["agents"]]
        self.assertEqual((len(looks), found["combinations"]), (400, 6 * 2 * (3 + 3 + 2 + 6 + 6)))
        women = [look for look in looks if "woman" in look["body"]]
        self.assertFalse([look for look in looks if look["legs"] == "legs_skirt" and look not in women])
        self.assertFalse([look for look in looks if (look["body"], look["hair"]) == ("heavy_man", "hair_long")])
        shares = [(looks, "top", "top_sweater", 3 / 4), (women, "legs", "legs_skirt", 1 / 2)]
        shares += [(looks, "body", body, 1 / 5) for body in BODIES] + [(looks, "head", "head_aged", 1 / 6)]
        for among, slot, part, share in shares:
            count = collections.Counter(look[slot] for look in among)[part]
            self.assertLess(abs(count - share * len(among)), 3 * np.sqrt(len(among) * share * (1 - share)), part)

    def test_a_file_of_garments_among_the_bodies_is_warned_of(self):
        shot = self.shot.changed(f"cast.folk.bodies=['{FOLK}/*.glb']")
        warnings = json.dumps(json.loads(shot.walla("clips", "--list").output)["warnings"])
        self.assertEqual(warnings.count("has no hands"), 1)
        self.assertRegex(warnings, "wardrobe.. has no hands")

    def test_looks_and_faces_reach_usd_and_neighbours_differ(self):
        stage, looks = self.export(self.shot), {agent["id"]: agent["look"] for agent in listing(self.shot)["agents"]}
        self.assert_valid(stage)
        self.assert_as_deformed(self.shot, stage, [1, 30])
        agents = roots(stage)
        for name, root in agents.items():
            worn = {looks[name][slot] for slot in ["top", "legs", "shoes", "hair"]} - {"none"}
            self.assertEqual({mesh.GetPrim().GetName() for mesh in meshes(root)}, worn | {"body", "eyes", "teeth"})
        places = [
            UsdGeom.Xformable(root).ComputeLocalToWorldTransform(1).ExtractTranslation() for root in agents.values()
        ]
        _, nearest = cKDTree(places).query(places, 4)
        listed = [looks[name] for name in agents]
        self.assertFalse([(own, other) for own, *others in nearest for other in others if listed[own] == listed[other]])

    def test_dials_blends_muscles_and_dual_quaternions_reach_usd(self):
        rig = ["dials.build=[-1, 1]", "dials.head_aged=[0, 1]", "blend=[{}]", "skinning='dual_quaternion'"]
        walk = ["group.audience.count=20", "group.audience.cue=[{go_to=[0, 0, 30]}]", "frames=[1, 72]"]
        shot = self.shot.changed(*(f"cast.folk.{key}" for key in [*rig, "twist=true", "muscles=true"]), *walk)
        stage = self.export(shot)
        self.assert_valid(stage)
        self.assert_as_deformed(shot, stage, [9, 60])
        assert_judged(self, self.usd, "--want", "natural")

    def test_a_recast_keeps_its_path_and_plants_its_steps_anew(self):
        walk = self.shot.changed(
            "group.audience.count=20", "group.audience.cue=[{go_to=[0, 0, -5], within=8}]", "frames=[1, 200]"
        )
        before = roots(stage := self.export(walk))
        paths = [
            [root.GetAttribute("xformOp:translate").Get(frame) for frame in range(1, 201)] for root in before.values()
        ]
        for height in [1.2, 2.1]:
            shot = walk.changed(f"edit=[{{group='audience', recast={{body='woman', height={height}}}}}]")
            stage = self.export(shot)
            now = [
                [root.GetAttribute("xformOp:translate").Get(frame) for frame in range(1, 201)]
                for root in roots(stage).values()
            ]
            self.assertLess(np.abs(np.array(now) - paths)[..., ::2].max(), 1e-6)
            assert_judged(self, self.usd, "--want", "natural")

    def test_under_one_percent_of_covered_skin_pokes_through_in_a_walk(self):
        outfits = [("top_shirt", "legs_trousers"), ("top_sweater", "legs_trousers"), ("top_shirt", "legs_skirt")]
        looks = [f"body='{body}', top='{top}', legs='{legs}', hair='none'" for body in BODIES for top, legs in outfits]
        edits = [f"{{agents=['audience_{at}'], recast={{{look}}}}}" for at, look in enumerate(looks)]
        walk = [f"group.audience.count={len(looks)}", "group.audience.cue=[{go_to=[0, 0, 90]}]"]
        self.assert_covered(self.export(self.shot.changed(*walk, f"edit=[{', '.join(edits)}]")))


class Stock(Looks):
    def test_the_stock_people_walk_in_their_clothes_and_reach_usd(self):
        path = self.folder() / "stock.toml"
        path.write_text(STOCK)
        shot = Shot(path, path.parent, profile="dev")
        self.assertGreater(listing(shot)["combinations"], 100_000_000)
        stage = self.export(shot)
        self.assert_as_deformed(shot, stage, [20])
        self.assert_covered(stage)
        assert_judged(self, self.usd, "--want", "natural")


class Kits(Looks):
    def test_four_men_mix_their_heads_bodies_legs_and_feet(self):
        slots = {"head": ["*_Head"], "torso": ["*_Body"], "legs": ["*_Legs", "*_Pants"], "feet": ["*_Feet"]}
        listed = [f"{slot}={[f'{MEN}/*.glb#{end}' for end in ends]}" for slot, ends in slots.items()]
        keys = [f"bodies=['{MEN}/*.glb']", f"slots={{{', '.join(listed)}}}"]
        group = "group=[{count=60, cue=[{go_to=[0, 0, 30]}]}]"
        shot = Shot(
            SHARED / "shots/folk.toml",
            self.folder(),
            [*(f"cast.folk.{key}" for key in keys), group, "frames=[1, 24]"],
            "dev",
        )
        found, stage = listing(shot), self.export(shot)
        self.assertEqual(found["combinations"], 4**5)
        for slot in slots:
            self.assertEqual(len({agent["look"][slot] for agent in found["agents"]}), 4)
        for agent in found["agents"]:
            names = {mesh.GetPrim().GetName() for mesh in meshes(roots(stage)[agent["id"]])}
            self.assertEqual(names, {agent["look"][slot] for slot in slots})
        self.assert_as_deformed(shot, stage, [12])


if __name__ == "__main__":
    unittest.main()
