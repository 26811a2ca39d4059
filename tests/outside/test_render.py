"""The renderer beside Cycles, and its files as OpenEXR and ffmpeg read them. Needs bpy, OpenEXR and ffmpeg."""

import json
import math
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import ROOT, Shot
from rendering import cycles, error, walla

SIZE, BOUNCES = [192, 108], 4
SHOT = f"""
frames = [1, 30]
set = {{ mesh = "set.obj" }}
camera = {{ position = {{ keys = [[1, [0, 5, 8]], [30, [2, 4, 8]]] }}, look_at = [0, 0.5, 0] }}
render = {{ size = {SIZE}, bounces = {BOUNCES}, shutter = 0 }}
"""
# Colour, roughness and metallic of the floor and of each ball.
FINISHES = [
    ("0.35 0.33 0.3", 0.8, 0),
    ("0.7 0.1 0.08", 0.8, 0),
    ("0.1 0.2 0.6", 0.4, 0),
    ("0.9 0.7 0.3", 0.45, 1),
    ("0.8 0.8 0.8", 1.0, 0),
]


def write_set(folder, rings=48, sides=96):
    """Four smooth balls on a floor."""
    materials = [f"newmtl m{at}\nKd {kd}\nPr {rough}\nPm {metal}\n" for at, (kd, rough, metal) in enumerate(FINISHES)]
    (folder / "set.mtl").write_text("".join(materials))
    lines = ["mtllib set.mtl", "v -200 0 -200", "v -200 0 200", "v 200 0 200", "v 200 0 -200", "usemtl m0", "f 1 2 3 4"]
    down, around = np.meshgrid(np.linspace(0.01, 3.13, rings), np.arange(sides) * math.tau / sides, indexing="ij")
    ball = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], 2).reshape(-1, 3)
    back = np.arange(-rings * sides, 0).reshape(rings, sides)
    beside = np.roll(back, -1, axis=1)
    quads = np.stack([back[:-1], beside[:-1], beside[1:], back[1:]], 2).reshape(-1, 4)
    for at in range(1, len(FINISHES)):
        lines += [f"o ball{at}", f"usemtl m{at}", "s 1"]
        lines += [f"v {x} {y} {z}" for x, y, z in ball + (2.1 * (at - 2.5), 1, -1.2 * (at % 2))]
        lines += [f"f {a} {b} {c} {d}" for a, b, c, d in quads]
    (folder / "set.obj").write_text("\n".join(lines))


class RenderTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        write_set(self.folder)
        (self.folder / "balls.toml").write_text(SHOT)
        self.shot = Shot(self.folder / "balls.toml", self.folder, profile="dev")

    def both(self, shot, frame, counts, **job):
        """Walla's frames and those of Cycles on the export, with so many samples."""
        renders = [{"samples": count, "seed": count} for count in counts]
        theirs = cycles(shot, {"frame": frame, "size": SIZE, "bounces": BOUNCES, "renders": renders} | job)[2]
        return [walla(shot.changed(f"render.samples={count}"), frame, self.folder)[1] for count in counts], theirs

    def assert_alike(self, ours, theirs, within):
        np.testing.assert_allclose(ours.mean(axis=(0, 1)) / theirs.mean(axis=(0, 1)), 1, atol=within / 2)
        self.assertLess(np.abs(ours - theirs).mean() / theirs.mean(), within)

    def test_light_agrees_with_cycles_and_is_no_noisier(self):
        ours, theirs = self.both(self.shot, 10, [16, 512], shutter=0, ground=False)
        self.assert_alike(ours[1], theirs[1], 0.02)
        self.assertLess(error(*ours), error(*theirs))

    def test_cycles_sees_the_same_blurred_crowd_in_the_export(self):
        groups = [f"group.{name}.{key}" for name in (0, 1) for key in ("count=4", "place.box=[[-2,0,-2],[2,0,2]]")]
        view = ["frames=[1,12]", "camera.position=[0,3,5]", "camera.look_at=[0,0.5,0]", f"render.size={SIZE}"]
        shot = Shot(ROOT.parent / "shared/shots/crossing.toml", self.folder, [*groups, *view, "render.detail=0"], "dev")
        (ours,), (theirs,) = self.both(shot.changed("render.shutter=1"), 6, [384], shutter=1, ground=True)
        self.assert_alike(ours, theirs, 0.02)
        _, unblurred = walla(shot.changed("render.shutter=0", "render.samples=384"), 6, self.folder)
        self.assertLess(error(ours, theirs), error(unblurred, theirs) / 1.5)

    def test_an_image_over_the_limit_is_refused_in_each_format(self):
        Image.new("RGB", (16386, 2)).save(self.folder / "wide.ppm")
        (self.folder / "wide.hdr").write_text("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 16386\n")
        kinds = ["png", "jpg", "tiff", "tga", "bmp", "exr"]
        convert = ["ffmpeg", "-v", "error", "-i", "wide.ppm", *(f"wide.{kind}" for kind in kinds)]
        subprocess.run(convert, cwd=self.folder, check=True)
        for kind in [*kinds, "hdr"]:
            with self.assertRaisesRegex(RuntimeError, f"(?s)exit 1:.*wide.{kind}.*16386 pixels a side is over"):
                self.shot.changed(f"sky.image='wide.{kind}'").walla("render", "--frames=1")

    def test_ffmpeg_sees_the_frames_that_went_into_a_movie(self):
        made = json.loads(self.shot.changed("render.size=[333,187]").walla("run", "--draft").output)
        movie = made["movie"]
        probe = ["ffprobe", "-v", "error", "-count_frames", "-show_streams", "-of", "json", movie]
        stream = json.loads(subprocess.check_output(probe))["streams"][0]
        keys = ("codec_name", "width", "height", "nb_read_frames", "r_frame_rate", "color_space")
        self.assertEqual([stream[key] for key in keys], ["h264", 334, 188, "30", "24/1", "bt709"])
        decode = ["ffmpeg", "-v", "error", "-xerror", "-i", movie, "-sws_flags", "accurate_rnd+full_chroma_int"]
        raw = subprocess.check_output([*decode, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"])
        frames = np.frombuffer(raw, np.uint8).reshape(30, 188, 334, 3)[:, :187, :333]
        for file, frame in zip(made["files"], frames, strict=True):
            wanted = np.asarray(Image.open(file)).astype(float)
            red = wanted[..., 0] > 2 * wanted[..., 1]
            self.assertLess(error(frame, wanted), 3)
            np.testing.assert_allclose((frame - wanted)[red].mean(axis=0), 0, atol=3)


if __name__ == "__main__":
    unittest.main()
