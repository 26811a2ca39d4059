"""Runs the shared shots as they are written, and has the shared judge measure their USD. Needs ../shared and scipy."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
sys.path.insert(0, str(ROOT / "benches"))

from judging import assert_judged
from programs import Shot


class SharedShots(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.plaza, cls.crossing = (
            Shot(SHARED / f"shots/{name}.toml", cls.work, profile="dev") for name in ("plaza", "crossing")
        )

    def assert_natural_on_the_plaza(self, usd):
        assert_judged(
            self, usd, "--set", SHARED / "data/sets/plaza.obj", "--want", "natural", "agents==300", "travel>=8"
        )

    def test_the_plaza_runs_as_written(self):
        made = json.loads(self.plaza.walla("run", "--draft", "--frames", "1100-1101").output)
        self.assertEqual((made["warnings"], len(made["files"])), ([], 2))
        for file in (*made["files"], made["movie"]):
            self.assertGreater(Path(file).stat().st_size, 10_000)
        self.assert_natural_on_the_plaza(made["usd"])

    def test_the_plaza_takes_other_bodies(self):
        for body in ("mesh2motion/human-female.glb", "quaternius_men/Suit.glb"):
            with self.subTest(body):
                recast = self.plaza.changed(f'cast.folk.bodies=["../data/characters/{body}"]')
                recast.walla("export", "-o", self.work / "recast.usdc")
                self.assert_natural_on_the_plaza(self.work / "recast.usdc")

    def test_the_crossing_is_natural_at_500_agents(self):
        half = 70 * (500 / 10_000) ** 0.5
        keys = ("count=250", f"place.box=[[{-half}, 0, {-half}], [{half}, 0, {half}]]")
        small = self.crossing.changed(*(f"group.{name}.{key}" for name in ("east", "north") for key in keys))
        small.walla("export", "-o", self.work / "crossing.usdc")
        assert_judged(
            self, self.work / "crossing.usdc", "--want", "natural", "agents==500", "overlap<=0.5", "travel>=9"
        )

    def test_every_two_legged_character_walks_on_planted_feet(self):
        beasts = ("quaternius_animals", "horse", "Fox")
        bodies = [
            file
            for file in sorted(SHARED.glob("data/characters/*/*.gl*"))
            if not any(word in str(file) for word in beasts)
        ]
        self.assertGreater(len(bodies), 15)
        shot = self.work / "everyone.toml"
        lines = [
            "frames = [1, 72]",
            "[cast.all]",
            f"bodies = {json.dumps([str(body) for body in bodies])}",
            "height = 1.7",
        ]
        lines += [f"clips = {json.dumps([str(SHARED / 'data/mocap/cmu/locomotion/16_[13]*.bvh')])}"]
        shot.write_text("\n".join([*lines, "[[group]]", "count = 120", "cue = [{ go_along = [1, 0, 0] }]"]))
        quality = json.loads(Shot(shot, self.work, profile="dev").walla("check").output)
        self.assertLess(quality["foot_slide_p99"], 10)
        self.assertLess(quality["jolt"], 12)
        self.assertGreater(quality["travel"], 2.5)
