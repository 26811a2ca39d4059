"""Plays the FBX files in ../shared/data against the meshes that their own programs deformed, and files that Blender
writes against Blender."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from judging import assert_judged
from scipy.spatial import cKDTree

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import ROOT, Shot, built, run

DATA = ROOT.parent / "shared" / "data"

# The start of the FBX files' names, their take, the frame and the reference mesh, as SOURCES.md gives them.
REFERENCES = [
    ("blender440_shape_weight_anim", None, 15, "blender440_shape_weight_anim_15"),
    ("blender_279_sausage", "Wiggle", 19, "blender_279_sausage_wiggle_20"),
    ("max_transformed_skin", None, 15, "max_transformed_skin_15"),
    ("maya_advanced_skinned_pivot", None, 0, "maya_advanced_skinned_pivot"),
    ("maya_blend_inbetween", None, 30, "maya_blend_inbetween_30"),
    ("maya_dq_weights", None, 10, "maya_dq_weights_10"),
    ("maya_game_sausage", "wiggle", 10, "maya_game_sausage_wiggle_10"),
    ("maya_game_sausage", "spin", 27, "maya_game_sausage_spin_7"),
    ("maya_game_sausage", "deform", 48, "maya_game_sausage_deform_8"),
    ("maya_kenney_character", None, 4, "maya_kenney_character_4"),
    ("maya_kenney_character", None, 9, "maya_kenney_character_9"),
    ("motionbuilder_sausage_rrss", None, 24, "motionbuilder_sausage_rrss_24"),
    ("max_cache_box", None, 44, "max_cache_box_44"),
    ("max_cache_box", None, 48, "max_cache_box_48"),
]

# Writes each character as FBX, with a camera, and gives both as they are at frame 7.
REWRITE = """
import bpy, json, sys
answers = []
for source, target, scaling, up in json.loads(sys.argv[1]):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=source, disable_bone_shape=True)
    scene = bpy.context.scene
    scene.frame_start, scene.frame_end = 1, 12
    camera = bpy.data.objects.new("shot", bpy.data.cameras.new("shot"))
    scene.collection.objects.link(camera)
    camera.data.shift_x = 0.1
    for frame, lens in (1, 30), (12, 60):
        camera.location, camera.rotation_euler, camera.data.lens = (frame, -5, 2), (1, 0.1 * frame, 0.2), lens
        for thing, path in (camera, "location"), (camera, "rotation_euler"), (camera.data, "lens"):
            thing.keyframe_insert(path, frame=frame)
    bpy.ops.export_scene.fbx(
        filepath=target, apply_scale_options=scaling, axis_up=up, axis_forward={"Y": "-Z", "Z": "Y"}[up],
        bake_anim_use_all_actions=False, bake_anim_use_nla_strips=False, bake_anim_simplify_factor=0,
        path_mode="COPY", embed_textures=True,
    )
    scene.frame_set(7)
    things = [thing.evaluated_get(bpy.context.evaluated_depsgraph_get()) for thing in bpy.data.objects]
    points = [list(t.matrix_world @ vertex.co) for t in things if t.type == "MESH" for vertex in t.data.vertices]
    answers.append({"points": points, "place": [list(row) for row in camera.matrix_world], "lens": camera.data.lens})
json.dump(answers, open(sys.argv[2], "w"))
"""


def dump(*arguments):
    return json.loads(run(built("dump", "dev"), *arguments).output)


def apart(ours, theirs):
    """As a share of their size, in any order."""
    furthest = max(cKDTree(a).query(b)[0].max() for a, b in ((ours, theirs), (theirs, ours)))
    return furthest / np.ptp(theirs, axis=0).max()


class References(unittest.TestCase):
    def test_each_file_deforms_to_its_reference_mesh(self):
        meshes = [*DATA.glob("fbx/ufbx/*.obj"), *DATA.glob("meshseq/max_point_cache/*.obj")]
        meshes = {path.stem: path for path in meshes}
        self.assertEqual(set(meshes), {row[3] for row in REFERENCES})
        for start, take, frame, name in REFERENCES:
            lines = [line.split() for line in meshes[name].read_text().splitlines()]
            wanted = np.array([line[1:4] for line in lines if line[:1] == ["v"]], float)
            first, *others = sorted(meshes[name].parent.glob(f"{start}_*.fbx"))
            for path in first, *others:
                with self.subTest(f"{path.name} as {name}"):
                    played = dump("sequence", path, *filter(None, [take]))
                    ours = np.array(played["samples"][frame - played["first_frame"]])
                    print(f"{path.name} as {name}: {100 * apart(ours, wanted):.5f}% of its size")
                    self.assertLess(apart(ours, wanted), 1e-3)


class FromBlender(unittest.TestCase):
    def test_characters_and_cameras_play_as_blender_does(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # The horse's nodes are scaled by 100, and centimetres add as much again.
        cases = [
            ("khronos/cesium_man.gltf", "FBX_SCALE_NONE", "Y"),
            ("khronos/Fox.glb", "FBX_SCALE_ALL", "Z"),
            ("quaternius_animals/Horse.glb", "FBX_SCALE_NONE", "Z"),
        ]
        jobs = [(f"{DATA}/characters/{name}", f"{folder}/{at}.fbx", *how) for at, (name, *how) in enumerate(cases)]
        run(sys.executable, "-c", REWRITE, json.dumps(jobs), folder / "seen.json")
        for (source, path, _, up), seen in zip(jobs, json.loads((folder / "seen.json").read_text()), strict=True):
            with self.subTest(source):
                played, (samples,) = dump("sequence", path), dump("cameras", path)
                turn = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) if up == "Y" else np.eye(3)
                unit, at = played["space"]["metres_per_unit"], 7 - played["first_frame"]
                self.assertLess(apart(np.array(played["samples"][at]) @ turn * unit, np.array(seen["points"])), 1e-3)
                place = np.reshape(samples[at]["place"], (4, 3)) @ turn
                place /= [*np.linalg.norm(place[:3], axis=1, keepdims=True), [1 / unit]]
                np.testing.assert_allclose(place, np.array(seen["place"])[:3].T, atol=1e-4)
                lens = [samples[at]["lens"], samples[at]["film"][0], samples[at]["offset"][0]]
                np.testing.assert_allclose(lens, [seen["lens"], 36, 3.6], atol=1e-3)


class Arnaud(unittest.TestCase):
    def test_a_body_and_two_takes_make_a_natural_crowd(self):
        folder, bank = Path(self.enterContext(tempfile.TemporaryDirectory())), DATA / "fbx/proanimationbank"
        group = (
            "[[group]]\nname = '{}'\ncast = 'folk'\ncount = {}\nplace.box = {}\ncue = [{{ go_to = {}, within = 10 }}]\n"
        )
        (folder / "shot.toml").write_text(
            f"frames = [1, 120]\nset.mesh = '{DATA}/sets/plaza.obj'\n"
            f"cast.folk = {{ bodies = ['{bank}/arnaud.fbx'], clips = ['{bank}/walk.fbx', '{bank}/run.fbx'] }}\n"
            + group.format("east", 50, [[-26, 0, -10], [-8, 0, 10]], [42, 0, 0])
            + group.format("north", 50, [[-10, 0, 8], [10, 0, 26]], [0, 0, -42])
        )
        shot = Shot(folder / "shot.toml", folder, profile="dev")
        shot.walla("export", "-o", folder / "crowd.usdc")
        wants = "--want", "natural", "lockstep<=25", "travel_p5>=3"
        assert_judged(self, folder / "crowd.usdc", "--set", DATA / "sets/plaza.obj", *wants)
        clips = json.loads(shot.walla("clips", "--list").output)["casts"][0]["clips"]
        self.assertEqual([clip["tags"] for clip in clips[:2]], [["walk"], ["run"]])


if __name__ == "__main__":
    unittest.main()
