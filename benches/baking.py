"""Rig baking beside Dem Bones, on all cores. OpenUSD makes the poses and plays the results, so Walla judges nothing."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import py_dem_bones
from point_files import Array, meshes_of, played, rest_of, write_obj, write_pc2
from programs import ROOT, Cost, Figure, Shot, built, run
from pxr import Usd, UsdSkel

DATA = ROOT.parent / "shared/data"
MAN, KARATE = DATA / "characters/townsfolk/man.glb", DATA / "mocap/cmu/actions/135_02.bvh"
WALK = DATA / "mocap/cmu/locomotion/09_12.bvh"
ROUNDS, INFLUENCES = 3, 4


def rms(one: Array, other: Array) -> float:
    """Millimetres."""
    return 1e3 * float(np.sqrt(np.mean([np.mean(np.sum((a - b) ** 2, 1)) for a, b in zip(one, other, strict=True)])))


def timed(*command: object) -> tuple[float, Cost]:
    """The least time on the clock of a few runs, from the program's start to its end."""

    def once() -> tuple[float, Cost]:
        began = time.perf_counter()
        cost = run(*command)
        return time.perf_counter() - began, cost

    return min((once() for _ in range(ROUNDS)), key=lambda each: each[0])


def dem_bones(rest: Array, poses: Array, faces: list[list[int]], bones: int, is_loose: bool) -> tuple[float, float]:
    """Its error and its seconds, with its defaults or with its smoothing and its affinity all but off."""
    solver = py_dem_bones.DemBones()
    if is_loose:
        solver.weightsSmooth, solver.transAffine = 1e-9, 1e-3
    began = time.perf_counter()
    found = py_dem_bones.solve_skinning(rest, poses, bones, faces=faces, max_influences=INFLUENCES, solver=solver)
    seconds, points = time.perf_counter() - began, np.column_stack([rest, np.ones(len(rest))])
    blends = ((found.weights.T @ own.reshape(-1, 16)).reshape(-1, 4, 4) for own in found.transforms)
    return rms(np.array([np.einsum("vij,vj->vi", blend[:, :3], points) for blend in blends]), poses), seconds


def beside(name: str, ours: tuple[float, float], *problem: Any) -> Iterator[Figure]:
    rest, poses, faces, bones = problem
    usual, loose = (dem_bones(rest, poses, faces, bones, is_loose) for is_loose in (False, True))
    error, seconds = min(usual[0], loose[0]), min(usual[1], loose[1])
    detail = f"{ours[0]:.3f} mm; Dem Bones {usual[0]:.3f} by default and {loose[0]:.3f} unsmoothed"
    yield Figure(f"{name}, {bones} bones: error over Dem Bones' best", ours[0] / error, detail, most=1)
    detail = f"the whole command {ours[1]:.2f} s; Dem Bones' solver {usual[1]:.2f} and {loose[1]:.2f} s"
    yield Figure(f"{name}, {bones} bones: times as fast", seconds / ours[1], detail, least=5)


def units_of(path: Path, rest: Array) -> Array:
    """A stage's points with each of its face's units at 1."""
    stage, first, poses = Usd.Stage.Open(str(path)), 0, dict[str, Array]()
    for mesh in meshes_of(stage):
        binding = UsdSkel.BindingAPI(mesh)
        for name, target in zip(
            binding.GetBlendShapesAttr().Get() or (), binding.GetBlendShapeTargetsRel().GetTargets(), strict=True
        ):
            shape = UsdSkel.BlendShape.Get(stage, target)
            points = poses.setdefault(name, rest.copy())
            points[first + np.array(shape.GetPointIndicesAttr().Get())] += np.array(shape.GetOffsetsAttr().Get())
        first += len(mesh.GetPointsAttr().Get())
    return np.array([points for name, points in poses.items() if not name.startswith("head_")])


def measure(shot: Shot) -> Iterator[Figure]:
    work, walla = shot.work, built(profile=shot.profile)
    work.mkdir(parents=True, exist_ok=True)
    out = work / "baked.usdc"

    def bake(poses: Path, *options: object) -> tuple[float, Cost]:
        return timed(walla, "bake", poses, "-o", out, "--json", f"--influences={INFLUENCES}", *options)

    def held_out(cost: Cost, key: str = "held_out") -> dict[str, Any]:
        return dict(json.loads(cost.output)[key])

    sequence = DATA / "meshseq/dem_bones/Bone_Anim.abc"
    run(walla, "export", sequence, "-o", work / "bone.usdc")
    poses, faces = played(work / "bone.usdc"), rest_of(work / "bone.usdc")[1]
    for bones in 5, 10, 20:
        seconds = bake(sequence, "--bones", bones)[0]
        yield from beside("Dem Bones' sequence", (rms(played(out), poses), seconds), poses[0], poses, faces, bones)

    skeleton, cache = work / "karate.usdc", work / "man.pc2"
    run(walla, "retarget", KARATE, "--to", MAN, "--fps=24", "-o", skeleton)
    (rest, faces), poses = rest_of(skeleton), played(skeleton, "dualQuaternion")
    write_obj(work / "man.obj", rest, faces)
    write_pc2(cache, poses[::5])
    seconds = bake(cache, "--rest", work / "man.obj", "--bones=30")[0]
    yield from beside(
        "The man under dual quaternions", (rms(played(out), poses[::5]), seconds), rest, poses[::5], faces, 30
    )

    write_pc2(cache, poses)
    seconds, cost = bake(cache, "--skeleton", skeleton, "--threads=2")
    size = f"{len(poses):,} poses of {len(rest):,} vertices with a skeleton"
    yield Figure(f"{size}: seconds", seconds, f"on two threads; {rms(played(out), poses):.2f} mm", most=10)
    yield Figure(f"{size}: GB", cost.peak_bytes / 1e9, "the peak", most=1)
    seconds, cost = bake(cache, "--skeleton", skeleton, "--correctives=16")
    before, after = (held_out(cost, key)["rms_mm"] for key in ("uncorrected", "held_out"))
    detail = f"{before} to {after} mm in {seconds:.1f} s; OpenUSD finds {rms(played(out), poses):.2f} on all poses"
    yield Figure("Sixteen correctives: held-out error left", after / before, detail, most=0.5)

    write_pc2(cache, poses := played(skeleton, "classicLinear"))
    run(walla, "bake", cache, "--skeleton", skeleton, "-o", out)
    errors = np.linalg.norm(played(out) - poses, axis=2)
    yield Figure(
        "A linear skin: worst error in mm",
        1e3 * errors.max(),
        f"RMS {1e3 * np.sqrt(np.mean(errors**2)):.4f}",
        most=0.01,
    )

    run(walla, "calisthenic", MAN, "-o", work / "man.usdc")
    rest, faces = rest_of(work / "man.usdc")
    # The head's own joint is one of the forty.
    poses, seconds = units_of(work / "man.usdc", rest), bake(MAN, "--face", "--bones=39")[0]
    yield from beside(f"His {len(poses)} face units", (rms(played(out)[1:], poses), seconds), rest, poses, faces, 40)

    run(walla, "retarget", WALK, "--to", MAN, "--fps=24", "-o", work / "walk.glb")
    run(sys.executable, Path(__file__).with_name("skirt.py"), work / "walk.glb", "pelvis", work)
    skirt = work / "skirt.pc2", "--rest", work / "skirt.obj", "--skeleton", work / "walk.glb"
    rough, smooth = (held_out(bake(*skirt, option)[1]) for option in ("--smooth=0", "--smooth"))
    detail = "; ".join(f"{own['stretch_percent']}% at {own['rms_mm']} mm" for own in (rough, smooth))
    yield Figure(
        "A skirt: worst stretch left by smoothing",
        smooth["stretch_percent"] / rough["stretch_percent"],
        detail,
        most=0.5,
    )
