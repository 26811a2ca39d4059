"""Reads cuts beside OpenTimelineIO, and has the shared judge measure what is assembled from them."""

import io
import shutil
import subprocess
import unittest

import numpy as np
import opentimelineio as otio
from capturing import DATA, read_bvh, walla
from judging import assert_judged
from PIL import Image
from test_usd import Case

# Pieces of four walks, each about 3 m long: a take, and its first frame and its length at 24 fps.
PIECES = [
    ("16_15", 14, 66),
    ("16_21", 10, 43),
    ("16_47", 14, 56),
    ("16_15", 12, 66),
    ("16_47", 12, 56),
    ("02_01", 6, 60),
]
SMOOTH = ("--want", "natural", "lockstep<=100", "overlap<=100")


def timecode(frame, fps=24):
    seconds, frame = divmod(round(frame) % (86400 * fps), fps)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame:02}"


def clip(name, first, frames, **more):
    return otio.schema.Clip(
        name,
        source_range=otio.opentime.TimeRange(*(otio.opentime.RationalTime(own, 24) for own in (first, frames))),
        **more,
    )


class Editorial(Case):
    @classmethod
    def setUpClass(cls):
        cls.work = cls.folder()
        (cls.work / "takes").mkdir()
        # They were shot across midnight, and the stage's clock ran at 30.
        cls.start = 86399 * 24
        for name, _, _ in PIECES:
            shutil.copy(DATA / f"mocap/cmu/locomotion/{name}.bvh", cls.work / "takes")
            (cls.work / f"takes/{name}.bvh.tc").write_text("23:59:59:00 30\n")

    def edl(self, pieces):
        lines, record = ["TITLE: walk"], 86400
        for number, (name, first, frames) in enumerate(pieces, 1):
            times = (self.start + first, self.start + first + frames, record, record := record + frames)
            lines.append(f"{number:03}  {name} V C " + " ".join(map(timecode, times)))
        (self.work / "cut.edl").write_text("\n".join(lines))
        return self.work / "cut.edl"

    def assembled(self, cut, *options):
        return walla("assemble", cut, "--takes", self.work / "takes", *options)

    def test_every_cut_has_the_events_and_the_length_that_opentimelineio_gives(self):
        files = [own for own in sorted((DATA / "editorial").iterdir()) if own.suffix in (".edl", ".otio")]
        self.assertEqual(len(files), 14)
        for file in files:
            with self.subTest(file.name):
                rate = {"rate": 25 if file.name == "25fps.edl" else 24} if file.suffix == ".edl" else {}
                theirs = otio.adapters.read_from_file(str(file), **rate)
                fps = theirs.duration().rate
                ours = walla("inspect", file, "--fps", fps)
                self.assertEqual(ours["frames"], theirs.duration().value)
                wanted = [(track, own) for track in theirs.tracks for own in track.find_clips()]
                self.assertEqual(len(ours["events"]), len(wanted))
                for event, (track, own) in zip(ours["events"], wanted):
                    top = next(
                        child
                        for child in track
                        if child is own or (isinstance(child, otio.core.Composition) and child.is_parent_of(own))
                    )
                    place, source = track.range_of_child(top), own.trimmed_range().start_time
                    # It takes the note of a freeze frame off a name, and its M2 lines go by a reel's first match.
                    self.assertEqual(event["name"].removesuffix(" FF"), own.name.removesuffix(" FF"))
                    self.assertEqual(
                        (event["start"], event["source_in"]),
                        (place.start_time.value_rescaled_to(fps), timecode(source.value, round(source.rate))),
                    )
                    self.assertAlmostEqual(
                        event["frames"], place.duration.value_rescaled_to(fps), delta=0 if top is own else 1
                    )
                    for effect in own.effects:
                        self.assertAlmostEqual(
                            event["speed"], getattr(effect, "time_scalar", event["speed"]), delta=0.001
                        )

    def test_six_pieces_from_a_small_stage_become_one_long_walk(self):
        report = self.assembled(self.edl(PIECES), "-o", self.work / "walk.usdc")
        self.assertEqual(
            (report["in_sync"], report["frames"], len(report["joins"])), (True, sum(own[2] for own in PIECES), 5)
        )
        assert_judged(
            self, self.work / "walk.usdc", *SMOOTH, "travel>=17", "travel<=19.5", f"frames=={report['frames']}"
        )

    def test_joins_are_smooth_wherever_the_cuts_fall(self):
        random = np.random.default_rng(5)
        for _ in range(4):
            pieces = [
                (name, first + random.integers(-3, 8), frames - random.integers(6, 14))
                for name, first, frames in PIECES
            ]
            self.assembled(
                self.edl(pieces), "-o", self.work / "any.usdc", "--to", DATA / "characters/townsfolk/woman.glb"
            )
            assert_judged(self, self.work / "any.usdc", *SMOOTH)

    def test_tracks_dissolves_speeds_and_handles(self):
        dissolve = otio.schema.Transition(
            in_offset=otio.opentime.RationalTime(7, 24), out_offset=otio.opentime.RationalTime(8, 24)
        )
        slow = clip("16_15", self.start + 24, 80, effects=[otio.schema.LinearTimeWarp(time_scalar=0.5)])
        tracks = [
            otio.schema.Track(
                "her", [clip("16_15", self.start + 24, 40), dissolve, clip("16_47", self.start + 24, 40)]
            ),
            otio.schema.Track("him", [slow]),
        ]
        otio.adapters.write_to_file(otio.schema.Timeline("two", tracks), str(self.work / "two.otio"))
        report = self.assembled(
            self.work / "two.otio", "-o", self.work / "two.bvh", "--handles=4", "--slip=0", "--place=him=3,0,90"
        )
        her, him = (read_bvh(own)["Hips"] / 100 for own in report["file"])
        self.assertEqual((len(her), len(him), (self.work / "two.her.bvh.tc").read_text()), (88, 88, "23:59:59:20 24\n"))
        self.assertAlmostEqual(np.linalg.norm(him[44] - him[4]) / np.linalg.norm(her[24] - her[4]), 1, delta=0.06)
        np.testing.assert_allclose(him[0, [0, 2]], [3, 0], atol=0.06)
        self.assertGreater(him[-1, 0], 4.7)

    def test_the_report_names_what_is_missing_and_what_is_not_covered(self):
        report = self.assembled(
            self.edl([("16_15", 12, 24), ("lost", 900, 24), ("16_21", 50, 24), ("16_47", 500, 24)]),
            "-o",
            self.work / "some.glb",
        )
        self.assertEqual([own["status"] for own in report["events"]], ["ok", "missing", "short", "outside"])
        self.assertEqual(
            [(own["line"], own["cause"][:9]) for own in report["warnings"]],
            [(3, "event 002"), (4, "event 003"), (5, "event 004")],
        )
        self.assertEqual((report["in_sync"], report["events"][2]["handles"]), (False, [50, -11]))

    def test_reference_at_its_own_rate_plays_beside_the_result(self):
        (folder := self.work / "video/16_15").mkdir(parents=True)
        for frame in range(50):
            Image.new("L", (64, 48), 5 * frame).convert("RGB").save(folder / f"witness.{1001 + frame}.png")
        (self.work / "video/16_15.tc").write_text("23:59:59:10 25")
        report = self.assembled(
            self.edl([("16_15", 24, 13)]),
            "-o",
            self.work / "seen.glb",
            "--preview",
            "--draft",
            "--reference",
            self.work / "video",
        )
        for frame, shown in ((0, 15), (12, 27)):
            picture = subprocess.check_output(
                [
                    "ffmpeg",
                    "-v",
                    "error",
                    "-i",
                    report["movie"],
                    "-vf",
                    f"select=eq(n\\,{frame})",
                    "-frames:v",
                    "1",
                    "-f",
                    "image2pipe",
                    "-c:v",
                    "png",
                    "-",
                ]
            )
            self.assertAlmostEqual(Image.open(io.BytesIO(picture)).getpixel((486, 180))[1], 5 * shown, delta=2)


if __name__ == "__main__":
    unittest.main()
