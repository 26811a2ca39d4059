"""Writes the plainest files of points, and has OpenUSD play a stage's."""

import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Usd, UsdGeom, UsdSkel

Array = NDArray[Any]


def write_obj(path: Path, points: Array, faces: Iterable[Sequence[int]]) -> None:
    lines = ["v {:.9g} {:.9g} {:.9g}".format(*point) for point in points]
    path.write_text("\n".join([*lines, *("f " + " ".join(str(at + 1) for at in face) for face in faces)]) + "\n")


def write_pc2(path: Path, poses: Array) -> None:
    head = struct.pack("<12siiffi", b"POINTCACHE2", 1, poses.shape[1], 0, 1, len(poses))
    path.write_bytes(head + poses.astype("<f4").tobytes())


def meshes_of(stage: Any) -> list[Any]:
    return [UsdGeom.Mesh(prim) for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)]


def rest_of(path: Path) -> tuple[Array, list[list[int]]]:
    """The points and faces of a stage's meshes, one after another, as they are before any skinning."""
    stage, points, faces = Usd.Stage.Open(str(path)), np.empty((0, 3)), []
    for mesh in meshes_of(stage):
        corners, counts = np.array(mesh.GetFaceVertexIndicesAttr().Get()), mesh.GetFaceVertexCountsAttr().Get()
        faces += [face.tolist() for face in np.split(corners + len(points), np.cumsum(counts)[:-1])]
        points = np.concatenate([points, mesh.GetPointsAttr().Get(Usd.TimeCode.EarliestTime())])
    return points, faces


def played(path: Path, method: str | None = None) -> Array:
    """Their points in the world on each frame. With a skinning `method`, it is theirs, and their shapes are left out."""
    stage, poses = Usd.Stage.Open(Usd.Stage.Open(str(path)).Flatten()), []
    for mesh in meshes_of(stage) if method else ():
        UsdSkel.BindingAPI(mesh).CreateSkinningMethodAttr(method)
        UsdSkel.BindingAPI(mesh).CreateBlendShapesAttr([])
        UsdSkel.BindingAPI(mesh).CreateBlendShapeTargetsRel().SetTargets([])
    UsdSkel.BakeSkinning(stage.Traverse())
    meshes = meshes_of(stage)
    for frame in range(round(stage.GetStartTimeCode()), round(stage.GetEndTimeCode()) + 1):
        worlds = [np.array(mesh.ComputeLocalToWorldTransform(frame)) for mesh in meshes]
        points = [np.array(mesh.GetPointsAttr().Get(frame)) for mesh in meshes]
        poses.append(np.concatenate([own @ at[:3, :3] + at[3, :3] for own, at in zip(points, worlds, strict=True)]))
    return np.array(poses, np.float32)
