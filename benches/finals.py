"""What final frames cost: the irradiance cache, fur, a warped eye, many lights and cards, each beside the plain way.

An error is the root mean square of a linear frame, not denoised, less a path-traced one with many samples.
"""

import itertools
import json
import math
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import OpenEXR
from numpy.typing import NDArray
from programs import ROOT, Cost, Figure, Shot, written
from rendering import error

Pixels = NDArray[np.float64]
Boxes = list[list[list[float]]]
EXAMPLES = ROOT / "crates/walla/shots"
# Of a box, by its last eight vertices. The first looks toward +Z.
FACES = [(-7, -3, -1, -5), (-8, -6, -2, -4), (-4, -2, -1, -3), (-8, -7, -5, -6), (-6, -5, -1, -2), (-8, -4, -3, -7)]
RAW = ("render.denoise=false", "render.noise=0")
# A room that the sun and the sky light through one window, so that most of its light has bounced.
ROOM = """
frames = [1, 6]
set = { mesh = "room.obj" }
camera = { position = { keys = [[1, [2.6, 1.6, 3.6]], [6, [2.3, 1.6, 3.6]]] }, look_at = [-1, 1, -2], focal_length = 24 }
sun = { elevation = 35, azimuth = 80 }
render = { size = [320, 180], bounces = 8, shutter = 0 }
"""
ROOM_FRAMES, CONVERGED = 6, 1024
CACHED_SAMPLES = (1, 2, 4, 8, 16, 32, 64)
# The error that the cache has to reach is the path tracer's with so many samples.
MATCHED = 32
FOREST = """
frames = [1, 1]
scatter = [{ mesh = "stock:pine", area = { box = [[-250, 0, -500], [250, 0, -120]] }, count = 4000 }]
camera = { position = [0, 12, 0], look_at = [0, 8, -200] }
render = { size = [640, 360], samples = 16, bounces = 2 }
"""


@dataclass
class Exr:
    """A file as OpenEXR's own library reads it."""

    path: Path
    header: dict[str, Any]
    channels: dict[str, NDArray[Any]]

    @classmethod
    def read(cls, path: Path) -> "Exr":
        with OpenEXR.File(str(path), separate_channels=True) as file:
            return cls(path, dict(file.header()), {name: own.pixels.copy() for name, own in file.channels().items()})

    def layer(self, name: str = "", parts: str = "RGB") -> Pixels:
        return np.array(np.stack([self.channels[f"{name}.{part}".lstrip(".")] for part in parts], 2), np.float64)

    def ranks(self, layer: str) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
        """The bits of each pixel's IDs in a Cryptomatte layer, and their covers."""
        values = np.stack([self.channels[f"{layer}{at:02}.{part}"] for at in range(3) for part in "RGBA"], 2)
        return values.view(np.uint32)[..., ::2], values[..., 1::2]

    def matte(self, layer: str, name: str) -> Pixels:
        """As a compositor finds it, by the manifest."""
        (key,) = (key for key, own in self.header.items() if key.endswith("/name") and own == layer)
        wanted = int(json.loads(self.header[key.replace("/name", "/manifest")])[name], 16)
        ids, covers = self.ranks(layer)
        return np.array((covers * (ids == wanted)).sum(axis=2), np.float64)


def rendered(shot: Shot, frames: object = 1) -> tuple[Cost, list[Exr]]:
    """The whole command, and each frame's EXR. The folder is new, or frames that are up to date would cost nothing."""
    cost = shot.changed("render.exr=true").walla("render", "-o", tempfile.mkdtemp(dir=shot.work), "--frames", frames)
    return cost, [Exr.read(Path(file).with_suffix(".exr")) for file in json.loads(cost.output)["files"]]


def write_boxes(path: Path, boxes: Mapping[str, tuple[Sequence[float], Boxes]]) -> None:
    """An OBJ that has, for each material's name, its colour and some boxes as pairs of corners. Thin ones are cards."""
    colors = [f"newmtl {name}\nKd {' '.join(map(str, color))}\nPr 1\n" for name, (color, _) in boxes.items()]
    path.with_suffix(".mtl").write_text("".join(colors), encoding="utf-8")
    lines = [f"mtllib {path.stem}.mtl"]
    for name, (_, own) in boxes.items():
        lines += [f"usemtl {name}"]
        for box in own:
            lines += [f"v {x} {y} {z}" for x, y, z in itertools.product(*zip(*box, strict=True))]
            lines += [f"f {a} {b} {c} {d}" for a, b, c, d in FACES[: 1 if box[0][2] == box[1][2] else 6]]
    path.write_text("\n".join(lines), encoding="utf-8")


def example(shot: Shot, name: str) -> Shot:
    """Simulated already, so that only rendering is timed."""
    own = replace(shot, path=EXAMPLES / f"{name}.toml", overrides=())
    own.walla("sim")
    return own


def room(shot: Shot) -> Shot:
    own = written(shot, "room", ROOM).changed(*RAW)
    shell: Boxes = [[[-3, -0.2, -4], [3, 0, 4]], [[-3, 3, -4], [3, 3.2, 4]], [[-3, 0, -4.2], [3, 3, -4]]]
    shell += [[[-3, 0, 4], [3, 3, 4.2]], [[3, 0, -4], [3.2, 0.8, 4]], [[3, 2.6, -4], [3.2, 3, 4]]]
    shell += [[[3, 0.8, -4], [3.2, 2.6, -2]], [[3, 0.8, 1.5], [3.2, 2.6, 4]]]
    furniture: Boxes = [[[-2.2, 0, -3], [-1, 1.9, -2.2]], [[-1.2, 0.7, -0.5], [0.2, 0.8, 0.6]]]
    furniture += [[[-0.6, 0, -0.1], [-0.4, 0.7, 0.1]]]
    red: Boxes = [[[-3.2, 0, -4], [-3, 3, 4]]]
    boxes = {"plaster": ([0.75, 0.73, 0.7], shell), "red": ([0.6, 0.15, 0.1], red), "oak": ([0.4, 0.3, 0.2], furniture)}
    write_boxes(shot.work / "room.obj", boxes)
    own.walla("sim")
    return own


def seconds_for(wanted: float, errors: Sequence[float], seconds: Sequence[float]) -> float:
    """On straight lines between the logarithms. An error that is never reached takes for ever."""
    if min(errors) > wanted:
        return math.inf
    return math.exp(np.interp(-math.log(wanted), -np.log(np.minimum.accumulate(errors)), np.log(seconds)))


def flicker(frames: Sequence[Exr]) -> float:
    """How much the light on a patch of 25 cm changes from a frame to the next, as a share of the mean light."""
    changes = []
    for pair in itertools.pairwise(frames):
        places = np.concatenate([own.layer("P", "XYZ").reshape(-1, 3) for own in pair])
        # No wall lies between two patches.
        _, patch = np.unique(np.floor(places / 0.25 + 0.37), axis=0, return_inverse=True)
        patches, size = np.split(patch.ravel(), 2), patch.max() + 1
        counts = np.array([np.bincount(own, minlength=size) for own in patches])
        lights = [own.layer().mean(axis=2).ravel() for own in pair]
        sums = np.array([np.bincount(own, light, size) for own, light in zip(patches, lights, strict=True)])
        kept = counts.min(axis=0) >= 60
        means = sums[:, kept] / counts[:, kept]
        changes.append(np.abs(means[1] - means[0]).mean() / means.mean())
    return float(np.mean(changes))


def cache(shot: Shot) -> Iterator[Figure]:
    """The error is the last frame's, whether that is rendered alone or after the others."""
    traced, last = room(shot), ROOM_FRAMES
    cached = traced.changed("bounce.cache=true")
    best = rendered(traced.changed(f"render.samples={CONVERGED}"), last)[1][0].layer()
    for frames, words in ((last, "a frame alone"), (f"1-{last}", f"{last} frames")):
        cost, theirs = rendered(traced.changed(f"render.samples={MATCHED}"), frames)
        wanted = error(theirs[-1].layer(), best)
        errors: list[float] = []
        seconds: list[float] = []
        for count in CACHED_SAMPLES:
            own, ours = rendered(cached.changed(f"render.samples={count}"), frames)
            errors, seconds = [*errors, error(ours[-1].layer(), best)], [*seconds, own.cpu_seconds]
            if errors[-1] <= wanted:
                break
        steps = ", ".join(f"{n}: {e:.4f} in {s:.2f}" for n, e, s in zip(CACHED_SAMPLES, errors, seconds, strict=False))
        detail = f"traced, {MATCHED} samples: {wanted:.4f} in {cost.cpu_seconds:.2f} CPU s; cached, {steps}"
        detail += f"; {ours[-1].layer().mean() / best.mean():.3f} times as bright"
        share = seconds_for(wanted, errors, seconds) / cost.cpu_seconds
        yield Figure(f"the cache's share of the time for the same error, {words}", share, detail, most=1 / 3)
    moving = [own.changed("render.samples=16", 'render.passes=["P"]') for own in (cached, traced)]
    ours_moving, theirs_moving = (100 * flicker(rendered(own, f"1-{last}")[1]) for own in moving)
    detail = f"a patch's light changes by {ours_moving:.2f}% a frame, and traced by {theirs_moving:.2f}%, at 16 samples"
    yield Figure("the cache's flicker over the path tracer's", ours_moving / theirs_moving, detail, most=1)


def wolves(shot: Shot) -> Iterator[Figure]:
    cost = example(shot, "wolves").changed("render.size=[1920,1080]").walla("render", "--frames", 36)
    yield Figure("the wolves' peak memory in MB", cost.peak_bytes / 1e6, f"{cost.cpu_seconds:.0f} CPU s", most=2000)


def second_eye(shot: Shot) -> Iterator[Figure]:
    """Each kind is rendered in turn, twice, and its lesser time counts."""
    stereo = example(shot, "stereo")
    found = json.loads(stereo.walla("check").output)["depth"][0]["interocular"]
    text = stereo.path.read_text()
    table = text[text.index("[camera.stereo]") : text.index("[sun]")]
    fixed = stereo.changed(f"camera.stereo.interocular={np.mean(found)}")
    mono = written(shot, "mono", text.replace(table, ""))
    mono.walla("sim")
    shots = [mono, *(fixed.changed(f'camera.stereo.second_eye="{kind}"') for kind in ("warped", "traced"))]
    runs = [rendered(own, 36) for own in shots * 2]
    one, warped, traced = (min(cost.cpu_seconds for cost, _ in runs[at::3]) for at in range(3))
    detail = f"mono {one:.1f}, warped {warped:.1f}, traced {traced:.1f} CPU s; eyes {np.mean(found):.3f} m apart"
    yield Figure("a warped eye's % of a traced one's time", 100 * (warped - one) / (traced - one), detail, most=30)
    ours, theirs = (runs[at][1][0].layer("right") for at in (1, 2))
    apart = np.abs(ours - theirs).mean(axis=2) / theirs.mean()
    detail = f"{100 * (apart > 0.25).mean():.2f}% of the pixels differ by over a quarter of the mean; noise is in both"
    yield Figure("% between the warped eye and the traced one", 100 * apart.mean(), detail)


def lights(shot: Shot) -> Iterator[Figure]:
    square = example(shot, "square").changed(*RAW, "sun.strength=0", "render.size=[640,360]", "render.samples=16")
    places = np.random.default_rng(0).uniform([-22, 2.5, -24], [22, 4, 20], (300, 3)).round(2).tolist()
    shots = [square.changed(f"light=[{{positions={own},strength={600 / len(own)}}}]") for own in ([[0, 4, 0]], places)]
    seconds = [rendered(own, 24)[0].cpu_seconds for own in shots * 2]
    one, many = min(seconds[::2]), min(seconds[1::2])
    yield Figure("300 lights' time over one's", many / one, f"{many:.1f} and {one:.1f} CPU s")


def cards(shot: Shot) -> Iterator[Figure]:
    """The trees' coverage is that of their matte."""
    forest = written(shot, "forest", FOREST).changed(*RAW, 'render.passes=["cryptomatte"]')
    forest.walla("sim")
    (ours, (flat,)), (theirs, (solid,)) = rendered(forest), rendered(forest.changed("scatter.0.cards=0"))
    detail = f"4,000 pines: {ours.cpu_seconds:.1f} and {theirs.cpu_seconds:.1f} CPU s"
    yield Figure("cards' time over meshes'", ours.cpu_seconds / theirs.cpu_seconds, detail, most=1)
    mattes = [own.matte("CryptoAgent", "scatter") for own in (flat, solid)]
    covers, within = [float(own.mean()) for own in mattes], np.minimum(*mattes) > 0.95
    detail = f"{covers[0]:.4f} and {covers[1]:.4f} of the picture"
    yield Figure("cards' coverage over meshes'", covers[0] / covers[1], detail, least=0.95, most=1.05)
    light = [float(own.layer()[within].mean()) for own in (flat, solid)]
    detail = f"{light[0]:.4f} and {light[1]:.4f}, where both cover a pixel"
    yield Figure("cards' brightness over meshes'", light[0] / light[1], detail, least=0.8, most=1.25)


def measure(shot: Shot) -> Iterator[Figure]:
    """Only the work folder and the profile are the shot's."""
    for part in (cache, wolves, second_eye, lights, cards):
        yield from part(shot)
