"""Retargets takes to characters of every size, and measures what comes out through OpenUSD and the shared judge."""

import subprocess
import unittest

import numpy as np
from capturing import DATA, built, eased, read_bvh, walla, write_actor
from judging import assert_judged
from pxr import Usd, UsdGeom, UsdSkel, Vt
from scipy.spatial import cKDTree
from test_exchange import validator_errors
from test_usd import Case

MAN, KNIGHT = DATA / "characters/townsfolk/man.glb", DATA / "characters/kaykit/Knight.glb"
WALKS = [DATA / f"mocap/cmu/locomotion/{name}.bvh" for name in ("16_15", "16_17", "16_34", "02_01")]
# The judge's own limits on feet.
FEET = ("--want", "slip<=3", "slip_p90<=15", "sink<=2", "hover<=3")
CHARACTERS = {f"{height} m": ("--to", MAN, "--height", f"{height}m") for height in (0.6, 1.2, 1.8, 2.4)} | {
    "knight": ("--to", KNIGHT)
}
HANGING = [(0.24 * side, 0.9, 0.06, 90) for side in (1, -1)]
HELD = (70, 90, 110)


def reaching(side, wrist, way=(0.08, 0.1, -0.12)):
    """A hand that goes to a place by frame 60 and leaves it after frame 120, by way of somewhere over it."""
    over = np.add(wrist, [way[0] * (1, -1)[side], *way[1:], 0])
    return eased(
        180,
        (0, HANGING[side]),
        (10, HANGING[side]),
        (42, over),
        (60, wrist),
        (120, wrist),
        (138, over),
        (170, HANGING[side]),
    )


def resting(side):
    return np.tile(HANGING[side], (180, 1))


class Figures:
    """The characters of a stage, in its order."""

    def __init__(self, path):
        self.stage, self.cache, self.all = Usd.Stage.Open(str(path)), UsdSkel.Cache(), []
        for root in filter(None, map(UsdSkel.Root, self.stage.Traverse(Usd.TraverseInstanceProxies()))):
            self.cache.Populate(root, Usd.TraverseInstanceProxies())
            self.all += self.cache.ComputeSkelBindings(root, Usd.TraverseInstanceProxies())

    def skin(self, who, frame, *names):
        """Points all over the triangles that joints with some names move, or those under them. Not what a hand holds."""
        query, found = self.cache.GetSkelQuery(self.all[who].GetSkeleton()), []
        paths = [str(own).lower().replace("_", "") for own in query.GetJointOrder()]
        is_wanted = np.array([any(name in own.split("/") for name in names) and "slot" not in own for own in paths])
        for mesh in self.all[who].GetSkinningTargets():
            shape = UsdGeom.Mesh(mesh.GetPrim())
            points = Vt.Vec3fArray(shape.GetPointsAttr().Get(frame))
            joints, weights = (
                np.reshape(own, (len(points), -1)) for own in mesh.ComputeVaryingJointInfluences(len(points))
            )
            mesh.ComputeSkinnedPoints(query.ComputeSkinningTransforms(frame), points, frame)
            faces = np.split(
                np.array(shape.GetFaceVertexIndicesAttr().Get(frame)),
                np.cumsum(shape.GetFaceVertexCountsAttr().Get(frame))[:-1],
            )
            corners = np.array([own[:3] for own in faces])
            corners = corners[((is_wanted[joints] * weights).sum(1) > 0.5)[corners].all(1)]
            shares = np.array([(a, b, 6 - a - b) for a in range(7) for b in range(7 - a)]) / 6
            found.append((shares @ np.array(points)[corners]).reshape(-1, 3))
        return np.concatenate(found)

    def head(self, who, frame):
        """Its middle, and how it is turned from rest."""
        query = self.cache.GetSkelQuery(self.all[who].GetSkeleton())
        head = [str(own).lower().endswith("/head") for own in query.GetJointOrder()].index(True)
        skin = self.skin(who, frame, "head")
        return (skin.min(0) + skin.max(0)) / 2, np.array(query.ComputeSkinningTransforms(frame)[head])[:3, :3]


def apart(a, b):
    return cKDTree(a).query(b, distance_upper_bound=0.025)[0].min()


class Retargeting(Case):
    @classmethod
    def setUpClass(cls):
        cls.work = cls.folder()

    def played(self, *words):
        # OpenUSD keeps a layer for as long as any stage has it, so each gets a name of its own.
        report = walla("retarget", *words, "-o", self.folder() / "out.usdc")
        return report, Figures(report["file"])

    def test_walks_keep_their_feet_on_characters_of_every_size(self):
        for name, character in CHARACTERS.items():
            for own in walla("retarget", *WALKS, *character, "-o", self.work / "walks", "--format=usdc", "--fps=30")[
                "files"
            ]:
                with self.subTest(name, file=own["file"]):
                    assert_judged(self, own["file"], *FEET)

    def test_every_other_skeleton_needs_no_map(self):
        folders = sorted((DATA / "mocap/other").iterdir())
        made = walla("retarget", *folders, "--to", MAN, "-o", self.work / "other", "--format=usdc", "--fps=24")["files"]
        self.assertEqual(len(made), len(list(DATA.glob("mocap/other/*/*.bvh"))))
        for own in made:
            with self.subTest(own["file"]):
                assert_judged(self, own["file"], "--want", "sink<=2")
        for own in walla("retarget", *folders, "--to", MAN, "-o", self.work / "other", "--format=bvh", "--fps=6")[
            "files"
        ]:
            with self.subTest("its legs are not crossed", file=own["file"]):
                joints = read_bvh(own["file"])
                hips, feet = (joints[f"{name}_l"] - joints[f"{name}_r"] for name in ("thigh", "foot"))
                self.assertGreater(np.median((hips * feet).sum(1)), 0)

    def test_a_hand_stays_on_a_table_that_was_built_larger_or_smaller(self):
        take = write_actor(self.work / "table.bvh", [resting(0), reaching(1, (-0.15, 1.03, 0.33, 0))])
        sizes = {"0.6 m": 3, "1.2 m": 1.2, "1.8 m": 1, "2.4 m": 0.75, "knight": 1.6}
        for (name, scale), error in [(own, error) for own in sizes.items() for error in (1, 1.25)]:
            with self.subTest(name, error=error):
                # On the stage its top is 1 m high. The second time, the stage was built at the wrong size for the character.
                corners = np.array(
                    [(-9, 0, -9), (-9, 0, 9), (9, 0, 9), (9, 0, -9), (-1, 1, 0.3), (-1, 1, 1), (1, 1, 1), (1, 1, 0.3)]
                ) / (scale := scale * error)
                (self.work / "table.obj").write_text(
                    "".join("v {} {} {}\n".format(*own) for own in corners) + "f 1 2 3 4\nf 5 6 7 8\n"
                )
                report, figures = self.played(
                    take, *CHARACTERS[name], "--set", self.work / "table.obj", "--set-scale", scale
                )
                hands = [figures.skin(0, frame, "handr") for frame in HELD]
                gaps = [own[own[:, 2] > 0.3 / scale, 1].min() - 1 / scale for own in hands]
                print(f"\n{name} at {scale:.0%}: {100 * np.abs(gaps).max():.2f} cm from the table")
                self.assertLess(np.abs(gaps).max(), 0.02)
                self.assertLess(np.ptp([own.mean(0) for own in hands], axis=0).max(), 0.002)
                self.assertIn("set", [own["touches"] for own in report["touches"]])

    def test_hands_that_meet_and_a_hand_on_the_head_keep_touching(self):
        clap = write_actor(
            self.work / "clap.bvh", [reaching(0, (0.025, 1.2, 0.3, 90)), reaching(1, (-0.025, 1.2, 0.3, 90))]
        )
        pat = write_actor(
            self.work / "pat.bvh", [resting(0), reaching(1, (-0.09, 1.66, -0.05, 90), (0.35, -0.15, 0.35))]
        )
        for name, character in CHARACTERS.items():
            for take, other in ((clap, "handl"), (pat, "head")):
                with self.subTest(name, other=other):
                    _, figures = self.played(take, *character)
                    gap = max(apart(figures.skin(0, frame, "handr"), figures.skin(0, frame, other)) for frame in HELD)
                    print(f"\n{name}: {100 * gap:.2f} cm from {other}")
                    self.assertLess(gap, 0.02)

    def test_two_of_different_sizes_shake_hands_and_meet_each_others_eyes(self):
        hands = [resting(0), reaching(1, (-0.022, 1.1, 0.36, 90))]
        takes = [
            write_actor(self.work / f"{name}.bvh", hands, stand)
            for name, stand in (("a", (1, 0, 0)), ("b", (1, 0.89, 180)))
        ]
        for name, character in CHARACTERS.items():
            with self.subTest(name):
                other = character if "--height" in character else (*character, "--height=2.47m")
                _, figures = self.played(*takes, "--together", "--to", MAN, "--height=1.8m", *other)
                gap = max(apart(figures.skin(0, frame, "handr"), figures.skin(1, frame, "handr")) for frame in HELD)
                heads = [figures.head(who, 90) for who in (0, 1)]
                ways = [(heads[1 - who][0] - heads[who][0], heads[who][1][2]) for who in (0, 1)]
                angle = max(np.degrees(np.arccos(to @ ahead / np.linalg.norm(to))) for to, ahead in ways)
                print(f"\n{name}: {100 * gap:.2f} cm from the other's hand, and {angle:.1f} degrees from their head")
                self.assertLess(gap, 0.02)
                # The knight's head reaches over the other's, so no line between them is sure.
                self.assertLess(angle, 15 if name == "knight" else 5)

    def test_a_start_that_is_cut_for_a_glitch_is_told(self):
        # The wrist goes straight through the shoulder, so the arm flips.
        take = write_actor(self.work / "flip.bvh", [resting(0), reaching(1, (-0.09, 1.66, -0.05, 90))])
        report = walla("retarget", take, "-o", self.work / "flip.glb")
        self.assertIn(f"first {180 - report['frames']} frames are left out", report["warnings"][0]["cause"])

    def test_a_giant_takes_longer_and_every_format_is_written(self):
        usual, slow = (
            walla("retarget", WALKS[0], "--height=7m", "-o", self.work / "giant.glb", *more)
            for more in ((), ("--gravity",))
        )
        self.assertAlmostEqual(slow["frames"] / usual["frames"], 2.05, delta=0.15)
        self.assertEqual(validator_errors(self.work / "giant.glb"), [])
        made = walla("retarget", WALKS[0], "--to", MAN, "-o", self.work / "man.bvh", "--fps=6", "--preview", "--draft")
        self.assertAlmostEqual(read_bvh(made["file"])["head"][:, 1].mean(), 160, delta=12)
        probe = [
            "ffprobe",
            "-v",
            "error",
            "-count_frames",
            "-show_entries",
            "stream=width,nb_read_frames",
            "-of",
            "csv=p=0",
        ]
        self.assertEqual(subprocess.check_output([*probe, made["movie"]], text=True).strip(), f"648,{made['frames']}")

    def test_a_batch_reports_every_bad_take_and_writes_the_rest(self):
        (folder := self.work / "mixed").mkdir()
        for name, text in (("a", ""), ("b", WALKS[0].read_text()), ("c", "HIERARCHY\nROOT")):
            (folder / f"{name}.bvh").write_text(text)
        done = subprocess.run(
            [built(profile="dev"), "retarget", folder, "--to", KNIGHT, "-o", folder / "out"],
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(
            (done.returncode, done.stderr.count("error:"), [own.name for own in (folder / "out").iterdir()]),
            (1, 2, ["b.glb"]),
        )


if __name__ == "__main__":
    unittest.main()
