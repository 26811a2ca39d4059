"""Cleans and solves real markers, and synthetic faces. ezc3d writes what goes in and reads what comes out."""

import json
import os
import sys
import unittest

import numpy as np
from capturing import CMU_METRES, DATA, eased, read_bvh, read_c3d, run, walla, write_c3d
from gltf_reference import Gltf
from scipy.spatial.transform import Rotation
from test_exchange import BVH_JOINTS, validator_errors
from test_usd import Case

KARATE = DATA / "c3d/135_02.c3d"
# Give others to try faults that nobody has seen.
SEEDS = [int(own) for own in os.environ.get("WALLA_SEEDS", "1").split(",")]
JOINTS = [side + own for side in ("Left", "Right") for own in ("UpLeg", "Leg", "Foot", "Arm", "ForeArm")]


def rms(errors):
    return 1000 * float(np.sqrt(np.mean(np.sum(errors**2, -1))))


def spoiled(points, random, swaps):
    """Swaps between markers that are near, and then a tenth of all samples gone in gaps of up to a second."""
    points, planted, gone = points.copy(), [], np.zeros(points.shape[:2], bool)
    for first in np.linspace(0, len(points), swaps, endpoint=False).astype(int):
        first, marker = first + random.integers(10, 150), random.integers(points.shape[1])
        other = np.argsort(np.linalg.norm(points[first] - points[first, marker], axis=1))[random.integers(1, 7)]
        frames = slice(first, first + random.integers(12, 240))
        points[frames, [marker, other]] = points[frames, [other, marker]]
        planted.append(({marker, other}, frames))
    while gone.mean() < 0.1:
        first = random.integers(len(points) - 120)
        gone[first : first + random.integers(1, 121), random.integers(points.shape[1])] = True
    points[gone] = np.nan
    for pair, frames in planted:
        gone[frames, sorted(pair)] = gone[frames, sorted(pair, reverse=True)]
    return points, gone, planted


class Markers(Case):
    @classmethod
    def setUpClass(cls):
        cls.work, (cls.points, cls.labels) = cls.folder(), read_c3d(KARATE)
        cls.cmu = read_bvh(DATA / "mocap/cmu/actions/135_02.bvh")

    def from_cmu(self, path, frames=slice(None)):
        """Each joint's mean distance from CMU's own solve, in millimetres."""
        own = read_bvh(path)
        theirs = {name: CMU_METRES * self.cmu[name][1:][frames][:, [2, 1, 0]] * [1, 1, -1] for name in JOINTS}
        return {name: 1000 * np.linalg.norm(own[name] / 100 - theirs[name], axis=1).mean() for name in JOINTS}

    def cleaned(self, points, labels, *options):
        report = walla("clean", write_c3d(self.work / "in.c3d", points, labels), "-o", self.work / "out.c3d", *options)
        return report, *read_c3d(self.work / "out.c3d")

    def test_the_karate_solves_near_its_markers_and_near_the_solve_of_its_makers(self):
        report = walla("solve", KARATE, "-o", self.work / "karate.bvh", "--report", self.work / "karate.svg")
        apart = self.from_cmu(self.work / "karate.bvh")
        print(
            f"\nresidual {report['residual_mm']} mm; from CMU {np.mean(list(apart.values())):.1f} mm:",
            {k: round(v) for k, v in apart.items()},
        )
        self.assertLess(report["residual_mm"], 10)
        self.assertLess(max(apart.values()), 70)
        self.assertEqual(report["warnings"], [])

    def test_blender_and_the_validator_read_a_solve(self):
        for name in ("jump.bvh", "jump.glb"):
            self.assertLess(walla("solve", DATA / "c3d/85_02.c3d", "-o", self.work / name)["residual_mm"], 12)
        self.assertEqual(validator_errors(self.work / "jump.glb"), [])
        run(sys.executable, "-c", BVH_JOINTS, self.work / "jump.bvh", self.work / "seen.json", 401)
        seen = np.array(json.loads((self.work / "seen.json").read_text()))[:, [0, 2, 1]] * [1, 1, -1]
        ours = np.array([own[400] for own in read_bvh(self.work / "jump.bvh").values()])
        self.assertLess(np.linalg.norm(seen[:, None] - ours, axis=2).min(1).max(), 0.01)
        self.assertEqual(
            walla("inspect", self.work / "jump.glb")["parts"], walla("inspect", self.work / "jump.bvh")["parts"]
        )

    def test_gaps_are_filled_and_swaps_are_found(self):
        for seed in SEEDS:
            with self.subTest(seed):
                points, gone, planted = spoiled(self.points, np.random.default_rng(seed), 12)
                report, clean, labels = self.cleaned(points, self.labels)
                found = [({labels.index(own) for own in swap["markers"]}, swap["frames"]) for swap in report["swaps"]]
                hits = [
                    any(pair == own and first - 1 < frames.stop and last > frames.start for own, (first, last) in found)
                    for pair, frames in planted
                ]
                error = rms((clean - self.points)[gone])
                print(
                    f"\nseed {seed}: filled within {error:.1f} mm RMS, the rest {rms((clean - self.points)[~gone]):.1f}; {sum(hits)} of {len(hits)} swaps, of {len(found)} reported"
                )
                self.assertEqual((labels, all(hits)), (self.labels, True))
                self.assertLess(error, 10)

    def test_a_swap_that_mirrors_the_waist_is_found_once_and_a_stamp_is_kept(self):
        points, (left, right, heel) = (
            self.points.copy(),
            (self.labels.index(f"male:{own}") for own in ("LFWT", "RFWT", "LHEE")),
        )
        points[4450:4606, [left, right]] = points[4450:4606, [right, left]]
        report, clean, _ = self.cleaned(points, self.labels)
        self.assertEqual([own["frames"] for own in report["swaps"]], [[4451, 4606]])
        self.assertLess(np.linalg.norm(clean - self.points, axis=2)[4440:4620, [left, right, heel]].max(), 0.012)

    def test_spikes_and_ghosts_are_thrown_out(self):
        points = self.points[:1200].copy()
        points[300, 4] += 0.06
        points[500:503, 28, 2] += 0.05
        points[700:820, 17] = [0.4, 0.2, 0.01]
        report, clean, _ = self.cleaned(points, self.labels)
        when = [own["when"] for own in report["markers"]]
        self.assertEqual(
            (when[4]["spikes"], when[28]["spikes"], when[17]["ghosts"]), ([[301, 301]], [[501, 503]], [[701, 820]])
        )
        self.assertLess(np.linalg.norm(clean - self.points[:1200], axis=2)[:, [4, 28]].max(), 0.012)
        # The ghost was most of a metre off, and leaves a gap of a second.
        self.assertLess(rms(clean[700:820, 17] - self.points[700:820, 17]), 20)

    def test_a_cloud_with_no_labels_is_labelled_from_one_pose(self):
        random, truth = np.random.default_rng(SEEDS[0]), self.points[:2400]
        points, gone = truth.copy(), np.zeros(truth.shape[:2], bool)
        for _ in range(60):
            gone[(first := random.integers(10, 2300)) : first + random.integers(1, 60), random.integers(41)] = True
        points[gone] = np.nan
        ghosts = np.tile(random.uniform(-1, 1, (3, 3)), (len(points), 1, 1))
        cloud = np.array([random.permutation(frame) for frame in np.concatenate([points, ghosts], 1)])
        pose = write_c3d(self.work / "pose.c3d", self.points[-1:], self.labels)
        report, clean, labels = self.cleaned(cloud, [f"*{at}" for at in range(44)], "--pose", pose)
        order = [[own.split(":")[1] for own in labels].index(own.split(":")[1]) for own in self.labels]
        right = (np.linalg.norm(clean[:, order] - truth, axis=2) < 0.01)[~gone].mean()
        print(f"\n{100 * right:.2f}% of the points have their own label")
        self.assertGreater(right, 0.99)
        self.assertGreaterEqual(report["stray_samples"], 3 * 2400 - 50)

    def test_two_actors_and_a_prop_with_a_marker_set_and_a_range_of_motion(self):
        frames, names = slice(1200, 1800), [own.split(":")[1] for own in self.labels]
        turns = Rotation.from_rotvec(np.outer(np.linspace(0, 5, 600), [0.3, 0.5, 0.8]))
        shape, path = (
            np.array([[0, 0, 0], [0.6, 0, 0], [0.1, 0.1, 0], [0.1, -0.05, 0.08]]),
            np.linspace([2, 0, 1], [2, 1, 1.5], 600),
        )
        sword = np.stack([turns.apply(own - shape.mean(0)) + path for own in shape], 1)
        labels = [*self.labels, *(f"twin:my{own.lower()}" for own in names), *(f"sword:m{at}" for at in range(4))]
        (self.work / "set.toml").write_text(
            "[markers]\n" + "".join(f'my{own.lower()} = {{ like = "{own}" }}\n' for own in names if own != "RBAC")
        )
        takes = [
            np.concatenate([own, 0.8 * own + [0, 3, 0], sword], 1)
            for own in (self.points[frames], self.points[::8][:600])
        ]
        take, rom = (
            write_c3d(self.work / f"{name}.c3d", own, labels, fps)
            for name, own, fps in zip(("fight", "rom"), takes, (120, 15))
        )
        report = walla("solve", take, "--rom", rom, "--markers", self.work / "set.toml", "-o", self.work / "fight.bvh")
        man, twin, prop = report["subjects"]
        self.assertEqual(
            [(own["kind"], own["left_out"]) for own in report["subjects"]], [("actor", []), ("actor", []), ("prop", [])]
        )
        self.assertAlmostEqual(twin["bones"]["LeftLeg"] / man["bones"]["LeftLeg"], 0.8, delta=0.02)
        self.assertLess(max(self.from_cmu(man["file"], frames).values()), 70)
        self.assertLess(np.abs(read_bvh(prop["file"])["m1"] / 100 - sword[:, 1, [0, 2, 1]] * [1, 1, -1]).max(), 1e-3)

    def test_ezc3d_reads_a_long_take_and_one_with_many_labels(self):
        for frames, markers in ((70_000, 3), (20, 300)):
            points = np.random.default_rng(0).uniform(0.5, 3, (markers, 3)) + np.linspace(0, 1, frames)[:, None, None]
            labels, rows = (
                [f"thing:m{at}" for at in range(markers)],
                np.c_[np.arange(frames) + 1, np.arange(frames) / 100, 1000 * points.reshape(frames, -1)],
            )
            head = (
                f"PathFileType\t4\nDataRate\tNumFrames\tNumMarkers\tUnits\n100\t{frames}\t{markers}\tmm\nFrame#\tTime\t"
                + "\t\t\t".join(labels)
                + "\n\t\tX1"
            )
            np.savetxt(self.work / "in.trc", rows, "%.10g", "\t", header=head, comments="")
            walla("clean", self.work / "in.trc", "-o", self.work / "long.c3d")
            seen, names = read_c3d(self.work / "long.c3d")
            self.assertEqual((seen.shape, names), (points.shape, labels[: len(names)]))
            self.assertLess(np.abs(seen - points).max(), 1e-5)


class Faces(Case):
    """The markers are made on the very head that they are solved on, so this shows no more than the method's own error."""

    @classmethod
    def setUpClass(cls):
        cls.work, cls.man = cls.folder(), DATA / "characters/townsfolk/man.glb"
        file = Gltf(cls.man)
        mesh = max(file.json["meshes"], key=lambda own: len(own["primitives"][0].get("targets", [])))
        part = mesh["primitives"][0]
        cls.skin, cls.normals = (file.read(part["attributes"][own]) for own in ("POSITION", "NORMAL"))
        shapes = zip(mesh["extras"]["targetNames"], part["targets"])
        cls.shapes = {name: file.read(own["POSITION"]) for name, own in shapes if not name.startswith("head_")}

    def take(self, seed, count=1440):
        """150 markers evenly over the front of the face, a performance of every unit that skin shows, and a moving head."""
        random, travel = (
            np.random.default_rng(seed),
            {name: np.linalg.norm(own, axis=1) for name, own in self.shapes.items()},
        )
        chin = self.skin[travel["jawOpen"] > 0.01, 1].min()
        front = np.flatnonzero(
            (self.skin[:, 1] > chin)
            & (self.normals[:, 2] > 0.2)
            & (self.skin[:, 2] > self.skin[self.skin[:, 1] > chin, 2].max() - 0.085)
        )
        hidden = [
            (self.skin[front, 2] > self.skin[at, 2] + 0.006)[
                np.linalg.norm(self.skin[front, :2] - self.skin[at, :2], axis=1) < 0.004
            ].any()
            for at in front
        ]
        front = front[
            ~np.array(hidden) & (self.skin[front, 1] < self.skin[travel["browInnerUp"] > 0.001, 1].max() + 0.01)
        ]
        chosen = [
            random.choice(front),
            *(front[travel[f"eyeBlink{side}"][front].argmax()] for side in ("Left", "Right")),
        ]
        while len(chosen) < 150:
            chosen.append(front[np.linalg.norm(self.skin[front, None] - self.skin[chosen], axis=2).min(1).argmax()])
        truth = {}
        for name in self.shapes:
            if not name.startswith(("eyeLook", "eyeWide", "eyeBlink", "tongue")):
                first, length = random.integers(90, count - 260), random.integers(30, 80)
                peak = random.uniform(0.4, 1)
                truth[name] = eased(
                    count,
                    (0, 0),
                    (first, 0),
                    (first + length, peak),
                    (first + 2 * length, peak),
                    (first + 3 * length, 0),
                )
        blinks = [(first + later, own) for first in (200, 700, 1100) for later, own in ((0, 0), (10, 1), (32, 0))]
        truth |= {f"eyeBlink{side}": eased(count, (0, 0), *blinks) for side in ("Left", "Right")}
        points = self.skin[chosen] + sum(own[:, None, None] * self.shapes[name][chosen] for name, own in truth.items())
        seconds = np.arange(count)[:, None] / 120
        turns = Rotation.from_rotvec(0.3 * np.sin(seconds * [1.3, 2.1, 0.7] + [0, 1, 2])) * Rotation.from_euler(
            "x", 90, True
        )
        points = (
            np.einsum("tij,tmj->tmi", turns.as_matrix(), points - [0, 1.5, 0])
            + (0.2 * np.sin(seconds * [1, 2, 3]) + [0, 0, 1.5])[:, None]
        )
        return write_c3d(
            self.work / "face.c3d", points + random.normal(0, 0.0003, points.shape), [f"M{at}" for at in range(150)]
        ), truth

    def solved(self, take, *options):
        report = walla("solve", take, "-o", self.work / "face.glb", *options)
        file = Gltf(self.work / "face.glb")
        names = file.json["meshes"][0]["extras"]["targetNames"]
        weights = file.read(file.json["animations"][0]["samplers"][0]["output"]).reshape(-1, len(names))
        return report, dict(zip(names, weights.T))

    def test_controls_are_recovered_under_noise_and_head_motion(self):
        for seed in SEEDS:
            with self.subTest(seed):
                take, truth = self.take(seed)
                report, found = self.solved(take, "--head", self.man)
                errors = {name: np.abs(found.get(name, 0) - own) for name, own in truth.items()}
                worst, every = max(errors, key=lambda name: errors[name].max()), np.array(list(errors.values()))
                spread = np.sqrt((every**2).mean(1)).max()
                print(
                    f"\nseed {seed}: {len(errors)} controls: mean {every.mean():.4f}, worst RMS {spread:.3f}, 99.9% within {np.percentile(every, 99.9):.3f}, worst frame {every.max():.3f} ({worst}); residual {report['residual_mm']} mm"
                )

                self.assertLess(max(spread, np.percentile(every, 99.9)), 0.05)
        self.assertEqual(validator_errors(self.work / "face.glb"), [])

    def test_a_child_gets_less_on_a_head_that_is_not_the_actors_and_still_blinks(self):
        take, truth = self.take(SEEDS[0])
        (_, adult), (_, child) = self.solved(take), self.solved(take, "--gain", "child,brows=0.5")
        for name, share in (("jawOpen", 0.75), ("browInnerUp", 0.5), ("eyeBlinkLeft", 1)):
            self.assertGreater(np.corrcoef(adult[name], truth[name])[0, 1], 0.7, name)
            np.testing.assert_allclose(child[name], share * adult[name], atol=1e-5)


if __name__ == "__main__":
    unittest.main()
