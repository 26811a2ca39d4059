"""Skinning with unit normals: Walla beside usd-core, on the same data, in CPU time on one thread."""

import json
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from programs import Figure, Shot, built, run
from pxr import Gf, UsdSkel, Vt, Work

VERTICES, JOINTS, INFLUENCES = 10_000, 64, 4
# How many vertices each side skins for one figure.
WALLA_WORK, USD_WORK = 1_500_000_000, 20_000_000


def tube(scattered: bool) -> dict[str, Any]:
    """A tube whose vertices follow the four nearest joints of a chain or, as a worst case, any four."""
    random = np.random.default_rng(1)
    ring, around = np.divmod(np.arange(VERTICES), 50)
    normals = np.stack([np.cos(around * np.pi / 25), 0.0 * ring, np.sin(around * np.pi / 25)], 1)
    positions = 0.15 * normals + np.outer(ring / ring.max(), [0, 1.8, 0])
    joints = (ring * (JOINTS - INFLUENCES) // ring.max())[:, None] + np.arange(INFLUENCES)
    if scattered:
        joints = random.random((VERTICES, JOINTS)).argsort(1)[:, :INFLUENCES]
    weights = random.uniform(0.1, 1, joints.shape)
    weights /= weights.sum(1, keepdims=True)
    here = np.arange(VERTICES - 50)
    beside = here - around[here] + (around[here] + 1) % 50
    triangles = np.stack([here, here + 50, beside, beside, here + 50, beside + 50], 1).reshape(-1, 3)
    mesh = {"name": "tube", "positions": positions.tolist(), "normals": normals.tolist(), "uvs": [], "colors": []}
    mesh["triangles"] = triangles.tolist()
    pieces = [{"triangles": {"start": 0, "end": len(triangles)}, "material": 0}]
    skin = {"influences": INFLUENCES, "joints": joints.ravel().tolist(), "weights": weights.ravel().tolist()}
    return {"mesh": {**mesh, "pieces": pieces}, "skin": skin, "morphs": []}


def random_pose(joints: int) -> list[Gf.Matrix4f]:
    """A turn of up to 40 degrees and a small shift for each joint."""
    random = np.random.default_rng(2)
    turns = [Gf.Rotation(Gf.Vec3d(*random.normal(size=3)), random.uniform(0, 40)) for _ in range(joints)]
    return [Gf.Matrix4f(turn, Gf.Vec3f(*random.uniform(-0.2, 0.2, 3))) for turn in turns]


def run_walla(meshes: list[Any], pose: list[Gf.Matrix4f], rounds: int) -> tuple[float, NDArray[np.float64]]:
    """CPU seconds a round, and the points and normals in the source's order."""
    program = built("skin_bench")
    with tempfile.TemporaryDirectory() as folder:
        case, result = Path(folder, "case.json"), Path(folder, "result.json")
        case.write_text(json.dumps({"meshes": meshes, "matrices": np.array(pose)[:, :, :3].reshape(-1, 12).tolist()}))
        seconds = [run(program, case, count, result).cpu_seconds for count in (1, 1 + rounds)]
        found = json.loads(result.read_text())
    firsts = np.cumsum([0] + [len(part) for part in found["order"]])
    order = np.concatenate([first + np.array(part) for first, part in zip(firsts, found["order"], strict=False)])
    return (seconds[1] - seconds[0]) / rounds, np.hstack([found["points"], found["normals"]])[order.argsort()]


def run_usd(part: Any, pose: list[Gf.Matrix4f], rounds: int) -> tuple[float, NDArray[np.float64]]:
    """As `run_walla`, for one mesh. OpenUSD skins in place, so each round gets a copy that is not timed."""
    matrices = Vt.Matrix4fArray(pose)
    turns = Vt.Matrix3fArray.FromNumpy(np.array(pose, np.float32)[:, :3, :3].copy())
    skin = Vt.IntArray(part["skin"]["joints"]), Vt.FloatArray(part["skin"]["weights"]), part["skin"]["influences"]
    rest = [np.array(part["mesh"][key], np.float32) for key in ("positions", "normals")]
    seconds = 0.0
    for _ in range(rounds):
        points, normals = (Vt.Vec3fArray.FromNumpy(values) for values in rest)
        before = time.process_time()
        UsdSkel.SkinPointsLBS(Gf.Matrix4f(1), matrices, *skin, points, True)
        UsdSkel.SkinNormalsLBS(Gf.Matrix3f(1), turns, *skin, normals, True)
        seconds += time.process_time() - before
    return seconds / rounds, np.hstack([np.array(points), np.array(normals)]).astype(np.float64)


def compare(case: str, meshes: list[Any], joints: int, least: float) -> Figure:
    """Times both sides, and fails if their results differ."""
    pose, vertices = random_pose(joints), sum(len(part["mesh"]["positions"]) for part in meshes)
    our_seconds, ours = run_walla(meshes, pose, WALLA_WORK // vertices)
    their_seconds, theirs = zip(*(run_usd(part, pose, USD_WORK // vertices) for part in meshes), strict=True)
    worst = np.abs(ours - np.concatenate(theirs)).max()
    if not worst < 1e-4:
        raise AssertionError(f"{case}: Walla and OpenUSD differ by {worst}")
    walla, usd = vertices / our_seconds / 1e6, vertices / sum(their_seconds) / 1e6
    speeds = f"Walla {walla:.0f}, usd-core {usd:.1f} million vertices a CPU second; {vertices} vertices"
    return Figure(f"skinning {case}, times as fast as usd-core", walla / usd, speeds, least=least)


def measure(shot: Shot) -> list[Figure]:
    """The figures for the two tubes, then for the first body of the shot's cast."""
    Work.SetConcurrencyLimit(1)
    casting = shot.path.parent / tomllib.loads(shot.path.read_text())["include"][0]
    path = casting.parent / next(iter(tomllib.loads(casting.read_text())["cast"].values()))["bodies"][0]
    character = json.loads(run(built("dump"), "character", path).output)
    return [
        compare(path.name, character["meshes"], len(character["joints"]), least=12),
        compare("a tube on nearby joints", [tube(False)], JOINTS, least=6),
        compare("a tube on random joints", [tube(True)], JOINTS, least=6),
    ]
