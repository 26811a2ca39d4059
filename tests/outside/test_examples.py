"""Takes every example through simulation to a small frame and a movie."""

import re
import tomllib
import unittest

import numpy as np
from manual import ROOT, SMALL, for_each, new_folder, share_prepared, started, walla
from PIL import Image

MOST_AGENTS = 600


def names():
    return (
        started(new_folder(), "new", "none", "--example", "?").stderr.split("the examples are ")[1].strip().split(", ")
    )


class Examples(unittest.TestCase):
    def run_small(self, name):
        folder = share_prepared(new_folder())
        walla(folder, "new", ".", "--example", name)
        shot = tomllib.loads((folder / "shot.toml").read_text())
        large = [group["name"] for group in shot["group"] if group.get("count", 1) > MOST_AGENTS]
        fewer = [f"--with=group.{group}.count={MOST_AGENTS}" for group in large]
        made = walla(folder, "run", "shot.toml", "--draft", "--no-usd", "--frames", 12, SMALL, *fewer)
        self.assertEqual(made["warnings"], [])
        self.assertGreater(np.asarray(Image.open(folder / made["files"][0]).convert("L")).std(), 8)
        self.assertGreater((folder / made["movie"]).stat().st_size, 500)

    def test_each_runs_to_a_picture_with_no_warning(self):
        for_each(self, self.run_small, names())

    def test_the_gallery_shows_each_and_no_shot_is_left_out(self):
        pictured = re.findall(r'<img src="images/(\w+)\.jpg".*\[`\1`\]', (ROOT / "docs/gallery.md").read_text())
        self.assertCountEqual(pictured, names())
        self.assertCountEqual([file.stem for file in (ROOT / "crates/walla/shots").iterdir()], names())
