"""Has the shared judge measure directed crowds, and sets them beside real ones. Needs ../shared and scipy."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
sys.path.insert(0, str(ROOT / "benches"))

import pedestrians
from judging import assert_judged
from programs import Shot


class Directing(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def shared(self, name):
        return Shot(SHARED / f"shots/{name}.toml", self.work, profile="dev")

    def assert_judged(self, shot, wants, export=(), floor=None):
        usd = self.work / "judged.usdc"
        self.assertEqual(json.loads(shot.walla("export", "-o", usd, *export).output)["warnings"], [])
        ground = ["--set", SHARED / f"data/sets/{floor}.obj"] if floor else []
        assert_judged(self, usd, *ground, "--want", *wants.split())

    def test_hikers_are_natural_on_the_hills(self):
        self.assert_judged(self.shared("hills"), "natural travel>=8", floor="hills")

    def test_one_stream_crosses_the_footbridge_while_another_passes_under_it(self):
        shot = self.shared("footbridge")
        self.assert_judged(shot, "natural jolt<=16 flick<=110 hover<=5 travel_p5>=15", floor="footbridge")
        for over in pedestrians.roots(shot)[:30]:
            self.assertAlmostEqual(over[np.argmax(over[:, 0] > 0), 1], 2.72, delta=0.1)

    def test_a_room_empties_naturally(self):
        wants = "natural slip<=5 slip_p90<=25 overlap<=1 travel_p5>=10"
        self.assert_judged(self.shared("doorway"), wants, floor="doorway")

    def test_speeds_lanes_and_the_flow_at_a_door_are_those_of_real_people(self):
        self.assertEqual([str(figure) for figure in pedestrians.measure(self.work, "dev") if not figure.is_met()], [])

    def test_the_stadium_is_full_and_its_fans_are_not_in_step(self):
        shot = Shot(ROOT / "crates/walla/shots/stadium.toml", self.work, profile="dev")
        seats = pedestrians.roots(shot)[:, 0]
        self.assertEqual(len(seats), 20_000)
        # All of them would make 10 GB of USD. These are one block of the stand that the wave crosses.
        block = np.flatnonzero((np.abs(seats[:, 0]) < 6) & (seats[:, 2] < 0) & (seats[:, 1] < 8))
        ids = ",".join(f"fans_{index}" for index in block)
        self.assert_judged(shot, "agents>=250 lockstep<=5 pops<=1 glide<=8", export=("--agents", ids))


if __name__ == "__main__":
    unittest.main()
