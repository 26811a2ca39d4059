"""The cache's page is enough to read one by."""

import json
import unittest

import numpy as np
from cache_reference import Cache
from test_usd import ROOT

STORED = ROOT / "tests/format-1"


class Documented(unittest.TestCase):
    def test_a_reader_that_follows_the_page_uses_every_byte_and_finds_the_agents(self):
        cache = Cache(STORED / "crowd.walla")
        roster = cache.value(cache.index["roster"], "crowd.Roster")
        casts = {name: cache.value(span, "crowd.Cast") for name, span in cache.index["casts"]}
        self.assertEqual([group["name"] for group in roster["groups"]], ["walkers", "horses", "riders", "gulls"])
        self.assertEqual([clip["name"] for clip in casts["town"]["motion"]["clips"]], ["walk", "idle", "wave"])
        early, late = (cache.recipes(span) for span in cache.index["chunks"][0])
        self.assertEqual([len(early), len(late)], [len(roster["agents"])] * 2)
        # The first joint of the poses is over the root, and their second frame is that of key 0.
        (stretch,) = early[0]["stretches"]
        x, _, z, _ = stretch["keys"][-stretch["first_key"]]
        joint = json.loads((STORED / "poses.json").read_text())["walkers_0"][1]["joints"][0]
        np.testing.assert_allclose([x / 1000, z / 1000], joint[::2], atol=0.05)


if __name__ == "__main__":
    unittest.main()
