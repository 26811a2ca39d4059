"""Reads every BVH, glTF and OBJ file in ../shared/data, checks the poses with numpy and Blender, and checks
what is detected in takes."""

import json
import re
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from gltf_reference import Gltf, matrix, skinned
from scipy.spatial import cKDTree

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import ROOT, Shot, built, run

DATA = ROOT.parent / "shared" / "data"
Y_UP_FROM_BLENDER = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])

IN_BLENDER = """
import bpy, json, sys
answers = []
for path, seconds, rate in json.loads(sys.argv[1]):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    if path.endswith(".bvh"):
        bpy.ops.import_anim.bvh(filepath=path, rotate_mode="QUATERNION", frame_start=1)
        seconds += 1 / rate
    else:
        bpy.context.scene.render.fps = int(rate)
        bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True)
    bpy.context.scene.frame_set(int(seconds * rate), subframe=seconds * rate % 1)
    things = [thing.evaluated_get(bpy.context.evaluated_depsgraph_get()) for thing in bpy.data.objects]
    joints = {bone.name: list(t.matrix_world @ bone.head) for t in things if t.pose for bone in t.pose.bones}
    points = [list(t.matrix_world @ vertex.co) for t in things if t.type == "MESH" for vertex in t.data.vertices]
    answers.append({"joints": joints, "points": points})
json.dump(answers, open(sys.argv[2], "w"))
"""

# Writes a meshopt .glb as a plain .gltf, with meshoptimizer's own decoder. npm puts that beside Python's packages.
UNPACK = """
const [modules, from, to] = process.argv.slice(1), fs = require("fs"), glb = fs.readFileSync(from);
const { MeshoptDecoder: decoder } = require(require("path").join(modules, "node_modules/meshoptimizer"));
const end = 20 + glb.readUInt32LE(12), file = JSON.parse(glb.subarray(20, end));
const part = it => glb.subarray(end + 8 + (it.byteOffset ?? 0)).subarray(0, it.byteLength);
decoder.ready.then(() => {
    file.buffers = file.bufferViews.map((view, buffer) => {
        const own = view.extensions?.EXT_meshopt_compression, bytes = own ? Buffer.alloc(view.byteLength) : part(view);
        if (own) decoder.decodeGltfBuffer(bytes, own.count, own.byteStride, part(own), own.mode, own.filter);
        Object.assign(view, { buffer, byteOffset: 0 });
        return { uri: "data:;base64," + bytes.toString("base64") };
    });
    fs.writeFileSync(to, JSON.stringify(file));
});
"""


def dump(kind, path):
    return json.loads(run(built("dump", "dev"), kind, path).output)


def files(*patterns):
    found = sorted(path for pattern in patterns for path in DATA.rglob(pattern))
    assert found, f"{DATA} has no {patterns}"
    return found


def posed_corners(character, pose):
    rest, now = ([matrix(j["translation"], j["rotation"]) for j in all] for all in (character["rest"], pose["joints"]))
    parts = []
    for part in character["meshes"]:
        points, skin = np.array(part["mesh"]["positions"]), part["skin"]
        for morph in part["morphs"]:
            if morph["vertices"]:
                points[morph["vertices"]] += dict(pose["morphs"]).get(morph["name"], 0) * np.array(
                    morph["position_offsets"]
                )
        joints, weights = (np.reshape(skin[key], (len(points), -1)) for key in ("joints", "weights"))
        parts.append(skinned(points, joints, weights, now @ np.linalg.inv(rest))[np.ravel(part["mesh"]["triangles"])])
    return np.concatenate(parts)


def in_blender(jobs):
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "answers.json")
        run(sys.executable, "-c", IN_BLENDER, json.dumps(jobs), answers)
        return json.loads(answers.read_text())


class SharedFiles(unittest.TestCase):
    def assert_same_points(self, ours, theirs, share):
        """In any order, to a share of their size."""
        apart = max(cKDTree(a).query(b)[0].max() for a, b in ((ours, theirs), (theirs, ours)))
        self.assertLess(apart, share * np.ptp(theirs, axis=0).max())

    def test_every_gltf_poses_as_the_specification_says(self):
        for path in files("*.gltf", "*.glb"):
            with self.subTest(path.name):
                source, share = path, 1e-4
                if path.stem.endswith("_meshopt"):
                    source = Path(self.enterContext(tempfile.TemporaryDirectory()), "plain.gltf")
                    run("node", "-e", UNPACK, sys.prefix, path, source)
                elif path.stem.endswith("_draco"):
                    # numpy cannot unpack it, so it is compared with the file that it was made from.
                    source, share = files(path.stem.removesuffix("_draco") + ".gl*")[0], 2e-3
                character, reference = dump("character", path), Gltf(source)
                still = np.concatenate([mesh["positions"] for mesh in dump("set", path)["meshes"]])
                self.assert_same_points(still, np.concatenate(reference.points(None, 0)), share)
                poses = list(enumerate(character["poses"]))
                for clip, pose in poses[:: len(poses) // 8 + 1]:
                    wanted = np.concatenate(reference.points(clip, pose["seconds"]))
                    self.assert_same_points(posed_corners(character, pose), wanted, share)

    def test_skinned_poses_match_blender(self):
        paths = files("cesium_man.gltf", "Fox.glb", "RiggedFigure.gltf", "Horse.glb")
        characters = [dump("character", path) for path in paths]
        jobs = []
        for path, character in zip(paths, characters, strict=True):
            reference = Gltf(path)
            start = min(reference.read(keys["input"]).min() for keys in reference.json["animations"][0]["samplers"])
            jobs.append((str(path), start + character["poses"][0]["seconds"], 24))
        for path, character, seen in zip(paths, characters, in_blender(jobs), strict=True):
            with self.subTest(path.name):
                ours = posed_corners(character, character["poses"][0])
                self.assert_same_points(ours, seen["points"] @ Y_UP_FROM_BLENDER, 1e-3)

    def test_every_bvh_is_read_and_poses_as_in_blender(self):
        takes = {path: dump("character", path) for path in files("*.bvh")}
        # Blender is slow, and the takes of one source are all alike.
        tried = [path for at, path in enumerate(takes) if at % 16 == 0 or "cmu" not in path.parts]
        jobs = [(str(path), takes[path]["poses"][0]["seconds"], takes[path]["poses"][0]["rate"]) for path in tried]
        for path, seen in zip(tried, in_blender(jobs), strict=True):
            with self.subTest(path.name):
                ours = np.array([joint["translation"] for joint in takes[path]["poses"][0]["joints"]])
                theirs = [seen["joints"][joint["name"]] for joint in takes[path]["joints"]] @ Y_UP_FROM_BLENDER
                self.assertLess(np.abs(ours - theirs).max(), 2e-3 * np.ptp(theirs, axis=0).max())

    def test_every_obj_keeps_its_faces(self):
        for path in files("*.obj"):
            with self.subTest(path.name):
                lines = [line.split() for line in path.read_text(errors="replace").splitlines() if line.strip()]
                points = np.array([line[1:4] for line in lines if line[0] == "v"], float)
                faces = [[int(corner.split("/")[0]) - 1 for corner in line[1:]] for line in lines if line[0] == "f"]
                meshes = dump("set", path)["meshes"]
                self.assertEqual(sum(len(mesh["triangles"]) for mesh in meshes), sum(len(face) - 2 for face in faces))
                ours = np.concatenate([mesh["positions"] for mesh in meshes])
                self.assert_same_points(ours, points[np.concatenate(faces)], 1e-4)


class Takes(unittest.TestCase):
    """What a BVH file cannot state. The answers are from SOURCES.md and index.tsv, which come with the data."""

    WALK, METRES_PER_UNIT = DATA / "mocap/cmu/locomotion/16_21.bvh", 0.056444

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def inspect(self, *paths):
        return json.loads(run(built(profile="dev"), "inspect", "--json", *paths).output)

    def rewritten(self, scale=1, z_up=False, frame_time=1 / 120, first_row=0):
        """The walk as another program would have saved it. For Z up, each axis takes the next one's name."""
        header, motion = self.WALK.read_text().split("MOTION")
        rows = np.loadtxt(motion.strip().splitlines()[2 + first_row :])
        rows[:, :3] *= scale

        def offset(found):
            return "OFFSET {} {} {}".format(*np.roll(np.array(found[1].split(), float) * scale, int(z_up)))

        header = re.sub("OFFSET(.*)", offset, header)
        header = re.sub("[XYZ](?=position|rotation)", lambda axis: "XYZX"["XYZ".index(axis[0]) + z_up], header)
        header += f"MOTION\nFrames: {len(rows)}\nFrame Time: {frame_time}"
        np.savetxt(self.folder / "walk.bvh", rows, header=header, comments="")
        return self.folder / "walk.bvh"

    def prepared(self, take, *overrides):
        shot, body = self.folder / "shot.toml", DATA / "characters/quaternius_men/Suit.glb"
        shot.write_text(f"frames = [1, 2]\ncast.folk = {{ bodies = ['{body}'], clips = ['{take}'] }}\n")
        overrides = [f"cast.folk.clip.walk.{override}" for override in overrides]
        listed = json.loads(Shot(shot, self.folder, overrides, "dev").walla("clips", "--list").output)
        return next(clip for clip in listed["casts"][0]["clips"] if clip["name"] == "walk")

    def test_the_up_axis_and_the_unit_are_detected(self):
        for units, metres in ("m", 1), ("cm", 0.01), ("in", 0.0254), ("unknown", self.METRES_PER_UNIT):
            for z_up in False, True:
                seen = self.inspect(self.rewritten(self.METRES_PER_UNIT / metres, z_up))
                axes = ["+Z", "+X"] if z_up else ["+Y", "+Z"]
                self.assertEqual([seen["units"], seen["up"], seen["facing"]], [units, *axes])
                self.assertAlmostEqual(seen["metres_per_unit"] / metres, 1, delta=0.05)

    def test_a_t_pose_and_a_glitch_are_cut_from_the_start(self):
        (clip,) = self.inspect(self.WALK.with_name("16_15.bvh"))["clips"]
        self.assertEqual([clip["t_pose_frames"], clip["glitch_frames"], clip["range"]], [1, 2, [3, 471]])

    def test_neither_a_t_pose_nor_another_space_changes_the_walk(self):
        wanted = self.prepared(self.rewritten())["speed"]
        self.assertAlmostEqual(wanted, 1.7, delta=0.2)
        self.assertEqual(self.inspect(self.rewritten(first_row=1))["clips"][0]["t_pose_frames"], 0)
        for changes in {"first_row": 1}, {"scale": 5.6444, "z_up": True}:
            self.assertAlmostEqual(self.prepared(self.rewritten(**changes))["speed"], wanted, delta=0.05)

    def test_what_was_detected_can_be_overridden(self):
        slow = self.rewritten(z_up=True, frame_time=1 / 30)
        self.assertIn("doubtful_fps", self.inspect(slow)["clips"][0])
        clip = self.prepared(slow, "fps=120", "range=[60,300]", "up='Z'", "units=0.056444")
        self.assertAlmostEqual(clip["seconds"], 2, delta=0.05)
        self.assertAlmostEqual(clip["speed"], 1.7, delta=0.2)

    def test_every_bad_file_of_a_batch_is_reported(self):
        bad = [self.folder / name for name in ("one.bvh", "two.glb", "three.obj")]
        for path in bad:
            path.write_text("v 1 2")
        with self.assertRaisesRegex(RuntimeError, "exit 1") as caught:
            self.inspect(bad[0], self.WALK, *bad[1:])
        report = json.loads(str(caught.exception).partition("\n")[2])
        self.assertEqual(
            [path.name in str(error) for path, error in zip(bad, report["errors"], strict=True)], [True] * 3
        )


if __name__ == "__main__":
    unittest.main()
