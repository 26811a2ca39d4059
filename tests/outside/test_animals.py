"""Herds and riders, measured through OpenUSD by the shared judge, and through Blender for bodies that intersect."""

import importlib.util
import json
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from pxr import UsdGeom
from scipy.spatial import cKDTree

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
HILLS = SHARED / "data/sets/hills.obj"
sys.path.insert(0, str(ROOT / "benches"))

from programs import Shot

spec = importlib.util.spec_from_file_location("judge", SHARED / "judge/crowd.py")
judge = importlib.util.module_from_spec(spec)
spec.loader.exec_module(judge)


def triangles(agent):
    """The corners of all its meshes' triangles, as indices into its skinned points."""
    parts, first = [], 0
    for target in agent.meshes:
        mesh = UsdGeom.Mesh(target.GetPrim())
        parts.append(np.array(mesh.GetFaceVertexIndicesAttr().Get()).reshape(-1, 3) + first)
        first += len(mesh.GetPointsAttr().Get(agent.times[0]))
    return np.concatenate(parts).tolist()


def intersections(agents, every):
    """Each (frame, agent, agent) at which two skins cross. Only those whose joints come near are skinned."""
    importlib.import_module("bpy")  # which brings mathutils
    from mathutils.bvhtree import BVHTree

    faces, found = [triangles(agent) for agent in agents], []
    for frame in range(0, len(agents[0].times), every):
        joints = np.concatenate([agent.joints[frame] for agent in agents])
        owners = np.concatenate([[at] * agent.joints.shape[1] for at, agent in enumerate(agents)])
        near = owners[cKDTree(joints).query_pairs(0.5 * agents[0].size, output_type="ndarray")]
        pairs = np.unique(near[near[:, 0] != near[:, 1]], axis=0)
        skins = {at: agents[at].skinned_points(agents[at].times[frame]).tolist() for at in np.unique(pairs)}
        trees = {at: BVHTree.FromPolygons(skin, faces[at]) for at, skin in skins.items()}
        found += [(frame, int(a), int(b)) for a, b in pairs if trees[a].overlap(trees[b])]
    return found


class Animals(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.herd = Shot(SHARED / "shots/herd.toml", cls.work, profile="dev")

    def exported(self, shot, *arguments):
        usd = self.work / f"{len(list(self.work.iterdir()))}.usdc"
        shot.walla("export", "-o", usd, *arguments)
        return usd

    def assert_judged(self, usd, ground, *wants):
        figures = judge.measure(usd, ground)
        print(f"\n{figures}")
        self.assertEqual(list(judge.shortfalls(figures, wants)), [])

    def test_the_herd_runs_as_written_and_no_two_bodies_intersect(self):
        usd = self.exported(self.herd)
        self.assert_judged(usd, HILLS, "agents==40", "slip<=5", "sink<=3", "hover<=4", "lockstep<=10", "travel>=7")
        self.assertEqual(intersections(judge.load(usd)[0], every=3), [])

    def test_bodies_that_are_placed_in_each_other_are_seen_to_intersect(self):
        packed = self.herd.changed("frames=[1, 3]", 'group.herd.place={ formation = "line", spacing = 0.3 }')
        self.assertGreater(len(intersections(judge.load(self.exported(packed))[0], every=3)), 10)

    def test_the_stock_s_gaits_move_another_horse(self):
        recast = self.herd.changed('cast.horse.clips=["stock:horse"]', "group.herd.count=10", "frames=[1, 120]")
        self.assert_judged(self.exported(recast), HILLS, "slip<=5", "sink<=3", "hover<=4", "travel>=5")

    def test_every_shared_animal_walks_and_gallops_on_planted_feet(self):
        for name, height, speeds in (
            ("quaternius_animals/Deer", 1.6, (0.9, 4.5)),
            ("quaternius_animals/Horse", 2.0, (1.0, 4.5)),
            ("quaternius_animals/Wolf", 1.0, (0.6, 3.0)),
            ("khronos/Fox", 0.6, (0.7, 1.3)),
        ):
            for speed in speeds:
                with self.subTest(name=name, speed=speed):
                    file = f'["../data/characters/{name}.glb"]'
                    shot = self.herd.changed(
                        *(f"cast.horse.{key}" for key in (f"bodies={file}", f"clips={file}", f"height={height}")),
                        f"group.herd.cue=[{{ go_along = [1, 0, 0], speed = {speed} }}]",
                        "group.herd.count=6",
                        "frames=[1, 96]",
                    )
                    quality = json.loads(shot.walla("check").output)
                    self.assertLess(quality["foot_slide"], 2)
                    self.assertAlmostEqual(quality["speed"], speed, delta=0.2 * speed)

    def test_the_charge_reaches_nine_metres_a_second_without_gliding(self):
        charge = Shot(ROOT / "crates/walla/shots/charge.toml", self.work, profile="dev")
        # A rider's feet are in the stirrups, so only the mounts are asked to keep theirs still.
        horses = ",".join(f"horses_{number}" for number in range(0, 500, 13))
        agents, fps = judge.load(self.exported(charge, "--agents", horses))
        glide = judge.motion(agents, fps)["glide"]
        last_second = [np.linalg.norm(one.joints[-1, one.hips, ::2] - one.joints[-25, one.hips, ::2]) for one in agents]
        print(f"\nthe charge: {min(last_second):.2f} to {max(last_second):.2f} m/s, gliding at {glide} cm/s")
        self.assertLessEqual(glide, 15)
        self.assertGreater(min(last_second), 9)
