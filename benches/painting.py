"""`walla paint` beside a cross-fade, with 12 keys over 120 frames.

One shot is rendered twice: with a grainy texture on everything, and with brush strokes that have nothing to do with that
grain. The second gives the keys, and the right answer for every frame between them.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from programs import Figure, Shot, built, run, written

FRAMES, KEYS = 120, 12
SHOT = """frames = [1, {frames}]
set = {{ mesh = "stock:square" }}
material = [{{ name = "*", texture = "{look}.png", tile = 4, hide_repeats = false }}]
[cast.town]
bodies = ["stock:people"]
clips = ["stock:clips"]
[[group]]
count = 8
place = {{ box = [[-6, 0, 8], [2, 0, 12]], spacing = 1.2 }}
cue = [{{ go_along = [1, 0, 0] }}]
[camera]
position = {{ keys = [[1, [-3, 2.6, 18]], [{frames}, [3, 2.2, 16.5]]] }}
look_at = {{ keys = [[1, [-1, 1, 8]], [{frames}, [2, 1, 8]]] }}
focal_length = 35
[render]
size = [384, 216]
samples = 4
bounces = 1
shutter = 0
passes = {passes}
"""


def grain(random: np.random.Generator) -> Image.Image:
    def octave(side: int) -> NDArray[np.float64]:
        noise = Image.fromarray(random.integers(0, 256, (side, side), dtype=np.uint8))
        return np.asarray(noise.resize((512, 512), Image.Resampling.BICUBIC), dtype=np.float64)

    return Image.fromarray(np.clip(70 + sum(octave(side) for side in (8, 24, 64)) / 3, 0, 255).astype(np.uint8))


def strokes(random: np.random.Generator) -> Image.Image:
    image = Image.new("RGB", (512, 512), "white")
    for _ in range(2500):
        (x, y), (across, down) = random.uniform(-20, 532, 2), random.normal((35, 20), 14)
        color = tuple(int(level) for level in random.integers(90, 256, 3))
        ImageDraw.Draw(image).line([x - across, y - down, x + across, y + down], color, int(random.integers(9, 20)))
    return image


def rendered(shot: Shot, look: str, texture: Image.Image, passes: list[str]) -> Path:
    texture.save(shot.work / f"{look}.png")
    text = SHOT.format(frames=FRAMES, look=look, passes=json.dumps(passes))
    written(shot, look, text).walla("render", "-o", shot.work / look)
    return shot.work / look


def read(folder: Path) -> NDArray[np.float32]:
    return np.array([Image.open(path).convert("RGB") for path in sorted(folder.glob("*.png"))], dtype=np.float32)


def compared(program: str, frames: Path, right: Path, work: Path) -> Iterator[Figure]:
    keyed, truth = np.linspace(0, FRAMES - 1, KEYS).round().astype(int), read(right)
    (keys := work / "keys").mkdir(exist_ok=True)
    for at in keyed:
        shutil.copy(sorted(right.glob("*.png"))[at], keys)
    between = np.setdiff1d(np.arange(FRAMES), keyed)
    shares = np.array([np.interp(np.arange(FRAMES), keyed, one) for one in np.eye(KEYS)], dtype=np.float32)

    def errors(all_frames: NDArray[np.float32]) -> tuple[float, float]:
        apart = (all_frames - truth)[between]
        return float(np.sqrt(np.mean(apart**2))), float(np.mean(np.abs(apart)))

    faded = errors(np.tensordot(shares.T, truth[keyed], 1))
    for name, flags in (("with motion vectors", []), ("from the images alone", ["--no-vectors"])):
        out = work / name.replace(" ", "_")
        cost = run(program, "paint", frames, "--keys", keys, "-o", out, "--json", *flags)
        if json.loads(cost.output)["frames_with_vectors"] != (0 if flags else FRAMES):
            raise RuntimeError(f"the wrong motion was used {name}: {cost.output}")
        own = errors(read(out))
        detail = (
            f"RMS {own[0]:.2f} against {faded[0]:.2f} of 255, and mean {own[1]:.2f} against {faded[1]:.2f}; "
            f"{cost.cpu_seconds / FRAMES:.3f} s of CPU a frame, {cost.peak_bytes / 1e6:.0f} MB"
        )
        yield Figure(f"error over a cross-fade's, {name}", own[0] / faded[0], detail, most=0.5)


def measure(shot: Shot) -> Iterator[Figure]:
    shot.work.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(1)
    frames = rendered(shot, "plain", grain(random), ["Z", "motion"])
    yield from compared(built(profile=shot.profile), frames, rendered(shot, "brushed", strokes(random), []), shot.work)
