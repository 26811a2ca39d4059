"""Checks baked points with OpenUSD, the point cache with a reader made from its page, and cycles with Blender's cloth."""

import itertools
import json
import sys
import unittest

import numpy as np
import zstandard
from pxr import Usd, UsdGeom
from test_usd import SHARED, Case, Shot, built, deformed, moved, roots, run


def unpacked(block):
    return zstandard.ZstdDecompressor().stream_reader(block, read_across_frames=True).read()


class Numbers:
    """A block, as docs/baking.md describes it."""

    def __init__(self, block):
        raw = np.frombuffer(unpacked(block), np.uint8).astype(np.int64)
        starts = np.r_[0, np.flatnonzero(raw < 128)[:-1] + 1]
        shifts = np.arange(len(raw)) - np.repeat(starts, np.diff(np.r_[starts, len(raw)]))
        words, self.streams = np.add.reduceat((raw & 127) << 7 * shifts, starts), []
        for _ in range(4):
            own, words = np.split(words[1:], [words[0]])
            self.streams.append(own >> 1 ^ -(own & 1))

    def take(self, stream, count):
        taken, self.streams[stream] = np.split(self.streams[stream], [count])
        return taken

    def one(self):
        return int(self.take(0, 1)[0])

    def series(self, count):
        stream, order = divmod(self.one(), 3)
        series = self.take(stream, count)
        for _ in range(order):
            series = series.cumsum()
        return series

    def list(self):
        return self.series(self.one())


def read_points(path):
    """Each object's name, its first frame, and its points by frame."""
    file = path.read_bytes()
    index = json.loads(unpacked(file[int.from_bytes(file[-8:], "little") : -8]))
    for entry in index["objects"]:
        layout, *chunks = (Numbers(file[at["start"] : at["end"]]) for at in [entry["layout"], *entry["chunks"]])
        *_, patches = (layout.list() for _ in range(len(entry["meshes"]) + 1))
        frames, bound = entry["frames"]["last"] - entry["frames"]["first"] + 1, entry["bound"]
        points, length = np.empty((frames, len(patches), 3)), -(-frames // len(chunks))
        for (chunk, numbers), patch in itertools.product(enumerate(chunks), np.unique(patches)):
            run, members = points[chunk * length :][:length], np.flatnonzero(patches == patch)

            def curve(numbers=numbers, run=run):
                return np.array([numbers.series(len(run)) for _ in range(3)], float).T

            paths = np.tile(curve() * bound / 4, (len(members), 1, 1))
            for _ in range(numbers.one()):
                shape = curve()
                paths += numbers.series(len(members))[:, None, None] * shape * 2 * bound / np.linalg.norm(shape)
            wrong = numbers.list()
            paths.reshape(-1, 3)[wrong] += numbers.series(3 * len(wrong)).reshape(-1, 3) * bound
            run[:, members] = paths.transpose(1, 0, 2)
        yield entry["name"], entry["frames"]["first"], points


def baked(root, frame):
    meshes = [prim for prim in Usd.PrimRange(root) if prim.IsA(UsdGeom.Mesh)]
    cache = UsdGeom.XformCache(frame)
    return [moved(it.GetAttribute("points").Get(frame), cache.GetLocalToWorldTransform(it)) for it in meshes]


def walla(*arguments):
    return run(built(profile="dev"), *arguments)


class Points(Case):
    @classmethod
    def setUpClass(cls):
        cls.shot = Shot(SHARED / "shots/plaza.toml", cls.folder(), profile="dev")
        cls.cache = json.loads(cls.shot.walla("sim").output)["cache"]
        cls.agents = ["--agents", ",".join(agent["name"] for agent in deformed(cls.cache, 1001, 4))]

    def test_baked_usd_has_the_points_of_deform_and_no_skeleton(self):
        stage = self.exported(self.shot, "baked.usdc", "--baked", "--frames", "1100-1103", *self.agents)
        self.assert_valid(stage)
        self.assertEqual(roots(stage), {})
        for frame in 1100, 1103:
            for agent in deformed(self.cache, frame, 4):
                points = baked(stage.GetPrimAtPath(f"/World/Crowd/{agent['name']}"), frame)
                np.testing.assert_allclose(np.concatenate(points), np.concatenate(agent["parts"]), atol=2e-5)

    def test_the_point_cache_is_a_tenth_of_the_floats_and_within_half_a_millimetre(self):
        packed, unpacked = self.shot.work / "four.wpc", self.shot.work / "four.usdc"
        self.shot.walla("export", "-o", packed, *self.agents)
        exact = self.exported(self.shot, "exact.usdc", "--baked", *self.agents)
        walla("export", packed, "-o", unpacked, "--frames", "1121-1122")
        floats, ours = 0, Usd.Stage.Open(str(unpacked))
        for name, first, points in read_points(packed):
            floats += points.size
            for frame, own in enumerate(points, first):
                wanted = np.concatenate(baked(exact.GetPrimAtPath(f"/World/Crowd/{name}"), frame))
                self.assertLess(np.linalg.norm(own - wanted, axis=1).max(), 5e-4)
            own = np.concatenate(baked(ours.GetPrimAtPath(f"/World/{name}"), 1122))
            np.testing.assert_allclose(own, points[1122 - first], atol=1e-5)
        objects = json.loads(walla("inspect", packed, "--json").output)["objects"]
        # The shot's frames, and one beyond each end for motion blur.
        self.assertEqual([(it["frames"], it["bound"]) for it in objects], [([1000, 1241], 5e-4)] * 4)
        self.assertLess(packed.stat().st_size, 0.1 * 4 * floats)
        self.assertGreater(floats, 4 * 240 * 3 * 10_000)


# A cape on the mannequin: the body with the cape skinned stiffly and one lap of its walk, and that lap as cloth.
CAPE = """
import bpy, sys
source, folder = sys.argv[1:]
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.render.fps = 24
bpy.ops.import_scene.gltf(filepath=source, disable_bone_shape=True)
rig = next(thing for thing in bpy.data.objects if thing.type == "ARMATURE")
rig.animation_data_clear()
for action in [action for action in bpy.data.actions if action.name != "Walk_Loop"]:
    bpy.data.actions.remove(action)
walk = rig.animation_data_create().action = bpy.data.actions["Walk_Loop"]
rig.animation_data.action_slot = walk.slots[0]
first, last = map(round, walk.frame_range)
points = [((x / 12 - 0.5) * (0.3 + y / 50), 0.15 + y / 150, 1.48 - y / 20) for y in range(20) for x in range(13)]
mesh = bpy.data.meshes.new("cape")
mesh.from_pydata(points, [], [(at, at + 1, at + 14, at + 13) for at in range(19 * 13) if at % 13 < 12])
mesh.shade_smooth()
mesh.materials.append(bpy.data.materials.new("cloth"))
cape = bpy.data.objects.new("cape", mesh)
scene.collection.objects.link(cape)
cape.parent = rig
cape.matrix_parent_inverse = rig.matrix_world.inverted()
cape.vertex_groups.new(name="DEF-spine.003").add(range(len(points)), 1, "REPLACE")
cape.vertex_groups.new(name="pinned").add(range(13), 1, "REPLACE")
cape.modifiers.new("skin", "ARMATURE").object = rig
bpy.ops.export_scene.gltf(filepath=f"{folder}/caped.glb")

for curve in walk.layers[0].strips[0].channelbags[0].fcurves:
    curve.modifiers.new("CYCLES")
cloth = cape.modifiers.new("cloth", "CLOTH")
cloth.settings.vertex_group_mass, cloth.settings.air_damping = "pinned", 2
bpy.ops.object.effector_add(type="WIND", location=(0, -2, 1), rotation=(-1.57, 0, 0))
bpy.context.object.field.strength = 900
scene.frame_start, scene.frame_end = last + 2 * (last - first), last + 3 * (last - first)
for frame in range(1, scene.frame_end + 1):
    scene.frame_set(frame)
for thing in bpy.data.objects:
    thing.select_set(thing == cape)
bpy.ops.wm.alembic_export(filepath=f"{folder}/cape.abc", selected=True, start=scene.frame_start, end=scene.frame_end)
"""

CAPED = """
frames = [1, 40]
[cast.folk]
bodies = ["caped.glb"]
clips = ["caped.glb"]
colors = { cloth = ["#a02018", "#204090"] }
[[cast.folk.cycle]]
file = "cape.wpc"
clip = "caped"
[[group]]
name = "a"
count = 4
cue = [{ go_to = [40, 0, 0], within = 3 }]
[[edit]]
agents = ["a_3"]
cycles = { cape = 0 }
"""


def apart(points, others):
    """The greatest distance between two shapes, once one is turned and moved onto the other."""
    points, others = (each - each.mean(0) for each in (points, others))
    left, _, right = np.linalg.svd(points.T @ others)
    return np.linalg.norm(points @ left @ right - others, axis=1).max()


class Cycles(Case):
    def test_walkers_play_blenders_cloth_but_for_one_who_is_told_not_to(self):
        work = self.folder()
        run(sys.executable, "-c", CAPE, SHARED / "data/characters/mesh2motion/human-base-animations.glb", work)
        walla("export", work / "cape.abc", "-o", work / "cape.wpc")
        (work / "caped.toml").write_text(CAPED)
        shot = Shot(work / "caped.toml", work, profile="dev")
        cache, ((_, _, cloth),) = json.loads(shot.walla("sim").output)["cache"], read_points(work / "cape.wpc")
        between = [a + (b - a) * share for a, b in itertools.pairwise(cloth) for share in np.arange(16) / 16]
        capes = [[own["parts"][own["names"].index("cape")] for own in deformed(cache, frame)] for frame in (10, 17, 30)]
        for now in capes:
            for cape in now[:3]:
                self.assertLess(min(apart(cape, shape) for shape in between), 0.002)
            self.assertGreater(min(apart(now[3], shape) for shape in between), 0.02)
        self.assertGreater(apart(capes[0][0], capes[1][0]), 0.01)
        self.assertLess(apart(capes[0][3], capes[1][3]), 1e-4)
        self.assert_skins_as_deform(self.exported(shot, "caped.usdc"), cache, 17)


if __name__ == "__main__":
    unittest.main()
