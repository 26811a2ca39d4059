"""Each kind of light beside Cycles, in a scene that is built apart for each renderer. Needs bpy and OpenEXR."""

import json
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import OpenEXR

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from finals import RAW, rendered
from programs import Shot, run
from rendering import read_exr
from test_render import write_set

SIZE, BOUNCES, SAMPLES = [96, 54], 4, 192
CAMERA = {"position": [0, 4.5, 8], "look_at": [0, 0.8, 0]}
LIGHTS = [
    {"kind": "area", "position": [-4, 5, 2], "look_at": [0, 0, 0], "size": [2, 1], "strength": 30},
    {"kind": "point", "position": [4, 4.5, 3], "radius": 0.2, "strength": 25},
    {"kind": "spot", "position": [1, 7, 3], "look_at": [-1, 0, 0], "radius": 0.05, "strength": 60}
    | {"cone": 50, "softness": 0.4},
]
LIGHTS = [own | {"group": own["kind"]} for own in LIGHTS]
GLOW = {"name": "panel", "glow": 6}
SOURCES = ["area", "point", "spot", "glow", "sky"]
# The roughness and the metallic of the floor and of each ball.
FINISHES = {
    finish: [{"name": f"m{at}", "roughness": rough, "metallic": metal} for at, (rough, metal) in enumerate(own)]
    for finish, own in {"diffuse": [(1, 0)] * 5, "glossy": [(0.4, 0), (0.2, 0), (0.35, 1), (0.5, 1), (0.35, 0)]}.items()
}
WITHIN, WITHIN_A_REGION = 0.02, 0.05


def inline(tables):
    """As TOML."""
    return str([json.dumps(own, separators=(",", "=")) for own in tables]).replace("'", "")


def write_sky(path):
    """Redder to one side and bluer above, with a spot six degrees wide that gives about half of the light."""
    down, across = np.mgrid[0:1:128j, 0:1:256j]
    sky = np.stack([0.1 + 0.4 * across, np.full_like(down, 0.25), 0.5 - 0.4 * down], 2)
    sky[34:38, 200:205] = [150, 130, 100]
    OpenEXR.File({"type": OpenEXR.scanlineimage}, {"RGB": sky.astype(np.float32)}).write(str(path))


def regions(pixels):
    """The mean of each of three rows of four."""
    return pixels.reshape(3, SIZE[1] // 3, 4, SIZE[0] // 4, 3).mean(axis=(1, 3, 4))


class LightingTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_set(folder)
        with (folder / "set.mtl").open("a") as file:
            file.write("newmtl panel\nKd 0 0 0\nPr 1\n")
        with (folder / "set.obj").open("a") as file:
            file.write("\no panel\nusemtl panel\ns off\nv 1 4.5 -2\nv 3 4.5 -2\nv 3 4.5 0\nv 1 4.5 0\nf -4 -3 -2 -1\n")
        write_sky(folder / "sky.exr")
        (folder / "lit.toml").write_text('frames = [1, 1]\nset.mesh = "set.obj"\nsky.image = "sky.exr"\n')
        keys = [f"camera.{key}={value}" for key, value in CAMERA.items()]
        keys += [f"light={inline(LIGHTS)}", f"render.size={SIZE}", f"render.bounces={BOUNCES}", *RAW]
        # It draws one of the lamps for each sample, where Cycles is given them one at a time.
        keys += [f"render.samples={8 * SAMPLES}", 'render.passes=["lights"]']
        cls.shot = Shot(folder / "lit.toml", folder, keys, "dev")
        job = {"folder": str(folder), "size": SIZE, "samples": SAMPLES, "bounces": BOUNCES, "camera": CAMERA}
        (folder / "job.json").write_text(json.dumps(job | {"lights": LIGHTS, "glow": GLOW, "finishes": FINISHES}))
        run(sys.executable, Path(__file__).with_name("blender_lighting.py"), folder / "job.json")

    def assert_like_cycles(self, finish):
        _, (frame,) = rendered(self.shot.changed(f"material={inline([*FINISHES[finish], GLOW])}"))
        pairs = {own: (frame.layer(f"light_{own}"), read_exr(self.folder / f"{finish}_{own}.exr")) for own in SOURCES}
        pairs["all"] = frame.layer(), sum(theirs for _, theirs in pairs.values())
        for source, (ours, theirs) in pairs.items():
            ratios = ours.mean(axis=(0, 1)) / theirs.mean(axis=(0, 1))
            # A region that the light hardly reaches is held to a share of a quarter of the mean.
            apart = (regions(ours) - regions(theirs)) / np.maximum(regions(theirs), theirs.mean() / 4)
            print(f"{finish}, {source}: {ratios.round(4)} of Cycles'; regions {apart.min():+.1%} to {apart.max():+.1%}")
            with self.subTest(source):
                np.testing.assert_allclose(ratios, 1, atol=WITHIN)
                np.testing.assert_allclose(apart, 0, atol=WITHIN_A_REGION)

    def test_a_diffuse_scene_agrees_with_cycles(self):
        self.assert_like_cycles("diffuse")

    def test_a_glossy_scene_agrees_with_cycles(self):
        self.assert_like_cycles("glossy")


if __name__ == "__main__":
    unittest.main()
