"""Promoted agents, judged by Blender, OpenUSD and the glTF Validator; and the extension's way there and back."""

import json
import sys
import unittest

import numpy as np
from gltf_reference import Gltf
from hosting import CENTIMETRES, imported, wheel
from pxr import Usd, UsdGeom, UsdSkel
from scipy.spatial import cKDTree
from test_exchange import validator_errors
from test_usd import BLENDER_FROM_Y_UP, ROOT, SHARED, Case, Shot, in_blender, moved, roots, run, skinned

AGENTS = {"plaza": "east_0", "hills": "hikers_3", "herd": "herd_2"}
WALKERS = """
frames = [1, 48]
cast.own = {{ bodies = {bodies}, clips = {clips} }}
[[group]]
name = "a"
count = 8
place = {{ box = [[0, 0, 0], [1, 0, 40]], spacing = 3 }}
cue = [{{ go_along = [1, 0, 0] }}]
"""


def opened(shot):
    return imported().open(json.loads(shot.walla("sim").output)["cache"])


def furthest(seen, crowd, agent, frame):
    """From any of Blender's points, of which covered ones are left out, to those of `deform`."""
    return cKDTree(crowd.deform(agent, frame).points @ BLENDER_FROM_Y_UP).query(seen)[0].max()


class SharedShots(Case):
    @classmethod
    def setUpClass(cls):
        cls.work = cls.folder()
        cls.shots = {name: Shot(SHARED / f"shots/{name}.toml", cls.work, profile="dev") for name in AGENTS}

    def promoted(self, name, kind, *options):
        path = self.work / f"{name}.{kind}"
        return path, json.loads(self.shots[name].walla("promote", "--agent", AGENTS[name], "-o", path, *options).output)

    def test_blender_has_final_where_deform_does_on_every_frame(self):
        for name, agent in AGENTS.items():
            with self.subTest(name):
                (path, _), crowd = self.promoted(name, "glb"), opened(self.shots[name])
                self.assertEqual(validator_errors(path), [])
                meshes = in_blender(path, *crowd.frames)["meshes"]
                seen = (np.concatenate([mesh["frames"][at] for mesh in meshes]) for at in range(len(crowd.frames)))
                worst = max(furthest(own, crowd, agent, frame) for own, frame in zip(seen, crowd.frames, strict=True))
                print(f"\n{name}'s {agent} in Blender: {worst * 1000:.3f} mm")
                self.assertLess(worst, 1e-3)

    def test_openusd_has_final_where_deform_does_and_keys_near_it(self):
        stage, crowd = Usd.Stage.Open(str(self.promoted("hills", "usda")[0])), opened(self.shots["hills"])
        root = roots(stage)["hikers_3"]
        for animation, (least, most) in {"final": (0, 1e-3), "keys": (0.01, 0.4)}.items():
            UsdSkel.BindingAPI(root).GetAnimationSourceRel().SetTargets([root.GetPath().AppendChild(animation)])
            for frame in 1, 100, 240:
                points = moved(
                    np.concatenate(skinned(root, frame)), UsdGeom.Xformable(root).GetLocalTransformation(frame)
                )
                worst = cKDTree(crowd.deform("hikers_3", frame).points).query(points)[0].max()
                self.assertTrue(least <= worst < most, (animation, frame, worst))

    def test_capture_at_5_mm_keeps_at_most_two_frames_in_five(self):
        for name, group in ("plaza", "east"), ("hills", "hikers"):
            crowd = opened(self.shots[name])
            figures = [crowd.promote(f"{group}_{index}", self.work / "reduced.json") for index in range(0, 100, 5)]
            kept, blended = (np.array([own[key] for own in figures]) / 240 for key in ("key_poses", "blended_frames"))
            print(f"\n{name}: key poses on {kept.mean():.1%} of frames, at most {kept.max():.1%}", end="; ")
            print(f"blends on {blended.mean():.1%}")
            self.assertLessEqual(kept.max(), 0.4)

    def test_an_unchanged_file_of_any_format_moves_no_point(self):
        for name, kind in ("plaza", "fbx"), ("hills", "usdc"), ("herd", "glb"), ("herd", "fbx"):
            with self.subTest(name=name, kind=kind):
                path, agent, back = self.promoted(name, kind)[0], AGENTS[name], self.work / f"{name}_back.toml"
                back.write_text(
                    f"include = ['{self.shots[name].path}']\n[[edit]]\nagents = ['{agent}']\nhero = '{path.name}'"
                )
                crowds = opened(self.shots[name]), opened(Shot(back, self.work, profile="dev"))
                for frame in np.arange(crowds[0].frames[0], crowds[0].frames[-1], 0.75):
                    self.assertLess(
                        np.abs(np.subtract(*(own.deform(agent, frame).points for own in crowds))).max(), 1e-3
                    )

    def test_the_horse_has_the_very_numbers_of_its_walk(self):
        def turns(path, animation):
            file = Gltf(path)
            (own,) = (it for it in file.json["animations"] if it["name"] == animation)
            channels = [(it["target"], own["samplers"][it["sampler"]]) for it in own["channels"]]
            return {
                file.json["nodes"][target["node"]]["name"]: file.read(sampler["output"])
                for target, sampler in channels
                if target["path"] == "rotation"
            }

        source, crowd = (
            turns(SHARED / "data/characters/mesh2motion/horse-animations.glb", "Walk"),
            opened(self.shots["herd"]),
        )
        for agent in crowd.agents:
            crowd.promote(agent, self.work / "horse.json")
            notes = json.loads((self.work / "horse.json").read_text())
            if [(clip["name"], clip["mirrored"]) for clip in notes["clips"]] == [("Walk", False)]:
                break
        crowd.promote(agent, self.work / "horse.glb")
        keys = turns(self.work / "horse.glb", "keys")
        names = [joint["name"] for joint in notes["joints"] if joint["role"] not in (None, "hips")]
        names = [name for name in names if np.ptp(source[name], axis=0).max() > 1e-3]
        self.assertGreater(len(names), 15)
        for name in names:
            apart = np.abs(np.abs(keys[name] @ source[name].T) - 1)
            self.assertLess(max(apart.min(0).max(), apart.min(1).max()), 2e-6, name)


class Extension(Case):
    FRAMES = 1, 17, 30, 48

    @classmethod
    def setUpClass(cls):
        cls.work = work = cls.folder()
        (work / "passing.toml").write_text(CENTIMETRES.replace("[1, 0, 0] }", '[1, 0, 0], look_at = "far_0" }'))
        (work / "rigged.toml").write_text(WALKERS.format(bodies=["rigged.glb"], clips=["rigged.glb"]))
        run(sys.executable, ROOT / "integrations/blender/build.py", wheel(), "-o", work / "walla.zip")
        files = (
            work / "walla.zip",
            work / "passing.toml",
            work / "rigged.toml",
            SHARED / "data/characters/townsfolk/man.glb",
        )
        run(
            "env",
            f"BLENDER_USER_RESOURCES={work}/blender",
            sys.executable,
            ROOT / "tests/outside/blender_hero.py",
            *files,
        )
        cls.seen = json.loads((work / "seen.json").read_text())

    def crowd(self, name):
        return imported().open(self.work / f"out/{name}.walla")

    def apart(self, points, crowd, agent="near_2"):
        frames = zip(np.load(self.work / f"{points}.npy"), self.FRAMES, strict=True)
        return max(furthest(own, self.crowd(crowd), agent, frame) for own, frame in frames)

    def test_the_tracks_and_the_goals_put_the_skin_where_the_crowd_has_it(self):
        self.assertEqual(self.seen["agent"], "near_2")
        self.assertEqual(self.seen["left_out"], len(self.crowd("passing").deform("near_2", 1, 4).points))
        self.assertEqual(self.seen["tracks"], [["keys", "REPLACE"], ["simulation", "COMBINE"]])
        self.assertLess(self.apart("promoted", "passing"), 1e-3)
        self.assertGreater(self.apart("muted", "passing"), 0.01)
        self.crowd("passing").promote("near_2", self.work / "near.json")
        (knee,) = (
            it for it in json.loads((self.work / "near.json").read_text())["joints"] if it["role"] == "left_shin"
        )
        np.testing.assert_allclose(self.seen["knee"], [key["frame"] for key in knee["keys"]["rotation"]], atol=1e-3)

    def test_goals_hold_the_feet_and_move_a_hand(self):
        for name, rise in ("LeftFoot", 0), ("RightHand", 0.15), ("Hips", -0.1):
            move = np.subtract(self.seen["after"][name], self.seen["before"][name])
            np.testing.assert_allclose(move, [0, 0, rise], atol=2e-3, err_msg=name)

    def test_the_animation_and_its_sculpt_come_back_and_nobody_else_changes(self):
        before, after = self.crowd("passing"), self.crowd("passing.blender")
        seen, bumped = np.load(self.work / "animated.npy")[2], after.deform("near_2", 30).points @ BLENDER_FROM_Y_UP
        self.assertAlmostEqual(seen[:, 2].max(), bumped[:, 2].max(), delta=1e-3)
        # Walla turns the twist joints anew, and Blender's are as the crowd had them.
        self.assertLess(np.quantile(cKDTree(bumped).query(seen)[0], 0.8), 1e-3)
        self.assertLess(self.apart("animated", "passing.blender"), 0.02)
        for agent in set(before.agents) - {"near_2"}:
            np.testing.assert_array_equal(before.deform(agent, 30).points, after.deform(agent, 30).points)

    def test_a_control_rig_gets_its_own_actions_and_walks_where_the_agent_does(self):
        crowd, names = self.crowd("rigged"), set()
        joints = crowd.bodies[0]["joints"]
        for agent, seen in self.seen["rigged"].items():
            names.update(seen["actions"])
            self.assertEqual(seen["keys"], 13)
            for frame, places in zip(self.FRAMES, seen["joints"], strict=True):
                wanted = crowd.pose(agent, frame).world_from_joint[[joints.index(name) for name in places], :3, 3]
                np.testing.assert_allclose(list(places.values()), wanted @ BLENDER_FROM_Y_UP, atol=0.06)
        self.assertLessEqual({"Walk in place", "Walk mirrored"}, names)
        self.assertLess(self.apart("rig", "rigged.blender", agent), 0.02)


if __name__ == "__main__":
    unittest.main()
