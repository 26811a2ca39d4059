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


def dump(*arguments):
    return json.loads(run(built("walla-formats", "dump", "dev"), *arguments).output)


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


if __name__ == "__main__":
    unittest.main()
