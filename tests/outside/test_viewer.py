"""The viewer as a command: a real window under Xvfb, and movies and takes as ffmpeg, OTIO, OpenUSD and Blender read them."""

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
import wave
from pathlib import Path

import numpy as np
import opentimelineio as otio
from PIL import Image
from pxr import Usd, UsdGeom
from scipy.spatial.transform import Rotation
from test_exchange import validator_errors
from test_import import DATA

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import run, viewer

SHOT = f"""# Centimetres, as the set is.
frames = [1001, 1012]
fps = 23.976
units = "cm"
up = "Z"
sound = {{ file = "tone.wav", start = 1003 }}
render = {{ size = [480, 270], samples = 1 }}
camera = {{ position = [0, -700, 250], look_at = [0, 0, 90] }}
cast.folk = {{ bodies = ["{DATA}/characters/quaternius_men/Suit.glb"], clips = ["stock:clips"] }}
group = [{{ name = "few", place = {{ box = [[0, 0, 0], [0, 0, 0]] }} }}]
"""
LENS_IN_BLENDER = """
import bpy, json, sys
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=sys.argv[1])
bpy.context.scene.frame_set(1010, subframe=0.009)  # Frame 1009 of the take, at 24 a second.
own = bpy.data.objects["Camera"]
print("found", json.dumps([own.data.angle_y, [*own.matrix_world.translation]]))
"""


def ffmpeg(movie, *options):
    return subprocess.run(["ffmpeg", "-v", "error", "-i", movie, *options, "-"], capture_output=True, check=True).stdout


def pictures(movie):
    return np.frombuffer(ffmpeg(movie, "-f", "rawvideo", "-pix_fmt", "rgb24"), np.uint8).reshape(-1, 270, 480, 3)


class Viewer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "my shot.toml").write_text(SHOT)
        with wave.open(str(self.folder / "tone.wav"), "wb") as tone:
            tone.setparams((1, 2, 44_100, 0, "NONE", ""))
            tone.writeframes((16_000 * np.sin(2 * np.pi * 440 * np.arange(44_100) / 44_100)).astype("<i2").tobytes())

    def command(self, *words):
        return [viewer("dev"), *words, "--work", self.work]

    def walla(self, *words, code=0, **variables):
        bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name} | variables
        done = subprocess.run(
            self.command(*words), cwd=self.folder, env=bare, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, code, done.stderr)
        return done.stdout + done.stderr

    def write_take(self, number, frames):
        """It cranes up, pans and zooms. Gives its frames."""
        rest = {"operator": {"pan": 0, "tilt": 0, "roll": 0, "zoom": 0, "shift": [0, 0, 0]}}
        turns = [Rotation.from_euler("YX", [at, -5], degrees=True).as_quat().tolist() for at in range(frames)]
        rows = [
            {"position": [0, 1 + 0.1 * at, 6], "rotation": turn, "focal_length": 30 + 2 * at} | rest
            for at, turn in enumerate(turns)
        ]
        take = {"format": 1, "note": "", "fps": 24 / 1.001, "first_frame": 1001, "size": [480, 270], "frames": rows}
        take |= {"film": [36, 20.25], "film_offset": [0, 0], "space": {"metres_per_unit": 0.01, "up": "Z"}}
        (self.folder / "takes").mkdir(exist_ok=True)
        (self.folder / f"takes/my shot.{number:03}.take").write_text(json.dumps(take))
        return rows

    def test_a_playblast_needs_no_display_and_has_the_picture_the_sound_and_the_timecode(self):
        self.walla("view", "my shot.toml", "--playblast", "a.mp4")
        self.walla("render", "my shot.toml", "-o", ".", "--frames=1012")
        movie, traced = self.folder / "a.mp4", np.array(Image.open(self.folder / "my shot.1012.png"), float)
        self.assertEqual(len(pictures(movie)), 12)
        self.assertLess(np.abs(pictures(movie)[-1] - traced).mean(), 6)
        streams = json.loads(run("ffprobe", "-v", "error", "-show_streams", "-of", "json", movie).output)["streams"]
        self.assertEqual((streams[0]["tags"]["timecode"], streams[0]["r_frame_rate"]), ("00:00:41:17", "24000/1001"))
        heard = np.frombuffer(ffmpeg(movie, "-f", "s16le", "-ac", "1"), "<i2")
        wanted = 16_000 * np.sin(2 * np.pi * 440 * np.maximum(np.arange(12 * 2002) - 2 * 2002, 0) / 48_000)
        np.testing.assert_allclose(heard, wanted, atol=500)

        self.walla("view", "my shot.toml", "--playblast", "b.mp4", "--frames=1012", "--show=skeletons,levels")
        self.assertGreater((np.abs(pictures(self.folder / "b.mp4")[0] - traced).max(2) > 60).sum(), 500)

    def test_dailies_are_a_movie_of_each_take_with_its_timecode_on_a_timeline(self):
        self.assertIn("no camera takes", self.walla("view", "my shot.toml", "--dailies", "d", code=1))
        self.write_take(1, 12)
        self.write_take(4, 5)
        self.walla("view", "my shot.toml", "--dailies", "d")
        timeline = otio.adapters.read_from_file(str(self.folder / "d/my shot.otio"))
        clips = list(timeline.video_tracks()[0].find_clips())
        self.assertEqual([clip.name for clip in clips], ["my shot take 1", "my shot take 4"])
        self.assertEqual((timeline.duration().value, len(timeline.audio_tracks())), (17, 1))
        for clip in clips:
            movie = pictures(self.folder / "d" / otio.url_utils.filepath_from_url(clip.media_reference.target_url))
            self.assertEqual(clip.source_range.start_time.to_timecode(), "00:00:41:17")
            self.assertEqual(len(movie), clip.duration().value)
            # The slate stays, and the last digit of the timecode runs.
            ink = movie[:, -20:].min(3) > 150
            self.assertTrue(ink[0, :, :120].sum() > 50 and (ink[0, :, :120] != ink[-1, :, :120]).sum() < 20)
            self.assertGreater((ink[0, :, -20:] != ink[1, :, -20:]).sum(), 5)

    def test_a_take_exports_with_its_zoom(self):
        wanted = self.write_take(1, 12)[8]
        for name in ("a.usdc", "a.glb"):
            self.walla("export", "takes/my shot.001.take", "-o", name)
        stage = Usd.Stage.Open(str(self.folder / "a.usdc"))
        camera = UsdGeom.Camera(stage.GetPrimAtPath("/World/Camera")).GetCamera(1009)
        self.assertEqual((UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)), ("Z", 0.01))
        np.testing.assert_allclose(camera.frustum.position, [0, -600, 180], atol=1e-3)
        x, y, z = Rotation.from_quat(wanted["rotation"]).apply([0, 0, -1])
        np.testing.assert_allclose(camera.frustum.ComputeViewDirection(), [x, -z, y], atol=1e-5)
        self.assertAlmostEqual(camera.focalLength / camera.horizontalAperture, 46 / 36, 5)
        self.assertEqual(validator_errors(self.folder / "a.glb"), [])
        printed = run(sys.executable, "-c", LENS_IN_BLENDER, self.folder / "a.glb").output
        angle, position = json.loads(printed.partition("found")[2].splitlines()[0])
        np.testing.assert_allclose([angle, *position], [2 * np.arctan(10.125 / 46), 0, -6, 1.8], atol=1e-3)

    def test_it_says_what_is_missing_and_the_rest_works(self):
        self.assertIn("no display", self.walla("view", "my shot.toml", code=1))
        self.assertIn("cannot open a window", self.walla("view", "my shot.toml", code=1, WAYLAND_DISPLAY="/dev/null"))
        driverless = {"VK_ICD_FILENAMES": "/dev/null", "VK_DRIVER_FILES": "/dev/null"}
        self.assertIn("needs a GPU", self.walla("view", "my shot.toml", "--playblast", "a.mp4", code=1, **driverless))
        self.walla("run", "my shot.toml", "--draft", "--frames=1001", **driverless)
        (self.folder / "tone.wav").write_text("RIFF")
        self.assertIn("tone.wav", self.walla("view", "my shot.toml", "--playblast", "a.mp4", code=1))
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["my shot.toml", "tone.wav"])

    def until(self, holds, act=lambda: None):
        began = time.monotonic()
        while not holds():
            self.assertLess(time.monotonic() - began, 300)
            act()
            time.sleep(0.5)

    def test_a_real_window_takes_clicks_and_keys_and_plays_its_sound(self):
        self.walla("sim", "my shot.toml")
        screen = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1440x860x24"],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(screen.communicate)
        self.addCleanup(screen.terminate)
        # The loudspeaker is a pipe, whose first megabytes are kept.
        heard, speaker = self.folder / "heard.raw", self.folder / "alsa.conf"
        sink = f"|head -c 4000000 > {heard}; exec sleep 600"
        speaker.write_text(f'pcm.default {{ type file; slave.pcm {{ type null }}; format raw; file "{sink}" }}')
        variables = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}", "ALSA_CONFIG_PATH": str(speaker)}
        variables.pop("WAYLAND_DISPLAY", None)
        words = self.command("view", "my shot.toml")
        window = subprocess.Popen(words, cwd=self.folder, env=variables, start_new_session=True)
        self.addCleanup(window.wait)
        self.addCleanup(os.killpg, window.pid, 9)

        def xdotool(line):
            self.assertIsNone(window.poll())
            subprocess.run(["xdotool", *line.split()], env=variables, check=True)

        shot, click = self.folder / "my shot.toml", "mousemove 672 380 sleep 0.3 click 1 sleep 0.5"
        xdotool("search --sync --onlyvisible --name Walla windowfocus")
        self.until(lambda: shot.read_text() != SHOT, lambda: xdotool(f"{click} key Delete"))
        self.assertEqual(shot.read_text(), SHOT + '\n[[edit]]\nagents = ["few_0"]\nremove = true\n')
        xdotool("key ctrl+z")
        self.until(lambda: shot.read_text() == SHOT)
        xdotool("key space")
        self.until(lambda: heard.exists() and heard.stat().st_size == 4_000_000)
        self.assertTrue(any(heard.read_bytes()))
