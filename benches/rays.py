"""Single diffuse rays into a posed crowd at full detail, beside Embree 4 with its medium build, on one thread.

Both trace the same rays, in the order that a renderer makes them: eight from each pixel's first hit, tile by tile.
Embree takes one at a time, and Walla sixteen, which share no box test.
"""

import json
import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from programs import ROOT, Figure, Shot, built, run
from rendering import FRAME, scaled

SIZE, TILE, RAYS_A_PIXEL = (640, 368), 16, 8
# About a million triangles, which the processor's cache can nearly hold, and 27 million.
CROWDS = (40, 1000)
Floats = NDArray[np.float32]


def embree_program(folder: Path) -> Path:
    root = Path(os.environ.get("EMBREE_ROOT", ROOT / ".venv/embree"))
    if not (root / "include/embree4").is_dir():
        run("micromamba", "create", "--quiet", "--yes", "--prefix", root, "--channel", "conda-forge", "embree=4")
    flags = ["-O2", f"-I{root}/include", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lembree4", "-lm"]
    run("cc", Path(__file__).with_name("embree.c"), "-o", folder / "embree", *flags)
    return folder / "embree"


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)


def camera_rays(corners: Floats) -> Floats:
    """From over the near edge of the crowd, so that it fills the view."""
    low, high = np.percentile(corners[::997], [3, 97], axis=0)
    middle, side = (low + high) / 2, high[2] - low[2]
    eye = middle + [0, 0.3 * side, 0.7 * side]
    ahead = unit(middle + [0, 0, 0.1 * side] - eye)
    y, x = (np.mgrid[: SIZE[1], : SIZE[0]] + 0.5 - np.reshape(SIZE[::-1], (2, 1, 1)) / 2) / SIZE[0]
    directions = unit(ahead + x[..., None] * [1, 0, 0] + y[..., None] * np.cross(ahead, [1, 0, 0]))
    tiled = directions.reshape(SIZE[1] // TILE, TILE, SIZE[0] // TILE, TILE, 3).swapaxes(1, 2).reshape(-1, 3)
    return np.hstack([np.broadcast_to(eye, tiled.shape), tiled]).astype(np.float32)


def bounced(rays: Floats, hits: Floats) -> Floats:
    """Cosine-weighted, from a millimetre over each hit."""
    rays, hits = (np.repeat(each[np.isfinite(hits[:, 0])], RAYS_A_PIXEL, axis=0) for each in (rays, hits))
    normals = unit(hits[:, 1:] * -np.sign((hits[:, 1:] * rays[:, 3:]).sum(1, keepdims=True)))
    directions = unit(normals + unit(np.random.default_rng(1).standard_normal(normals.shape, np.float32)))
    return np.hstack([rays[:, :3] + rays[:, 3:] * hits[:, :1] + 0.001 * normals, directions]).astype(np.float32)


def compare(shot: Shot, agents: int, program: Path) -> Figure:
    cache = json.loads(scaled(shot, agents).walla("sim").output)["cache"]
    triangles, rays, hits = (shot.work / name for name in ("triangles", "rays", "hits"))
    run(built("ray_bench"), cache, FRAME, triangles)
    corners = np.fromfile(triangles, np.float32).reshape(-1, 3)
    # Walla's own ground is endless.
    ground = np.array([[-1, 0, -1], [-1, 0, 1], [1, 0, 1], [-1, 0, -1], [1, 0, 1], [1, 0, -1]], np.float32) * 500
    with triangles.open("ab") as file:
        ground.tofile(file)

    def embree(own: Floats) -> tuple[list[float], Floats]:
        own.tofile(rays)
        seconds = [float(word) for word in run(program, triangles, rays, hits).output.split()]
        return seconds, np.fromfile(hits, np.float32).reshape(-1, 4)

    first = camera_rays(corners)
    (build, theirs), found = embree(bounced(first, embree(first)[1]))
    ours = float(run(built("ray_bench"), cache, FRAME, rays, hits).output)
    agree = np.isclose(np.fromfile(hits, np.float32), found[:, 0], rtol=1e-3, atol=1e-3).mean()
    if agree < 0.995:
        raise AssertionError(f"Walla and Embree agree on only {agree:.2%} of the rays")
    speeds = f"Walla {len(found) / ours / 1e6:.2f}, Embree {len(found) / theirs / 1e6:.2f} million rays a second"
    detail = (
        f"{speeds}; {agree:.2%} agree; {len(corners) / 3e6:.1f} million triangles, built by Embree in {build:.1f} s"
    )
    return Figure(f"diffuse rays into {agents} agents, times as fast as Embree", theirs / ours, detail, least=0.8)


def measure(shot: Shot) -> list[Figure]:
    shot.work.mkdir(parents=True, exist_ok=True)
    program = embree_program(shot.work)
    return [compare(shot, agents, program) for agents in CROWDS]
