"""A simulated crowd."""

import json
import operator
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from walla import _native

Floats = NDArray[np.float32]
# A frame, the first and the last, or a range such as `Crowd.frames`.
Frames = int | tuple[int, int] | range


class ShotWarning(UserWarning):
    """Something in a shot or its files was worked around."""


def warn(said: list[str], stacklevel: int) -> None:
    for text in said:
        warnings.warn(text.removeprefix("warning: "), ShotWarning, stacklevel=stacklevel)


def ends(frames: Frames | None) -> tuple[int, int] | None:
    if isinstance(frames, range):
        if not frames or frames.step != 1:
            raise _native.Error(f"{frames} is not a run of frames")
        return frames[0], frames[-1]
    if frames is None or isinstance(frames, tuple | list):
        return frames
    return operator.index(frames), operator.index(frames)


@dataclass(frozen=True, eq=False)
class Deformed:
    """An agent's vertices in the world, as rows of three: those of each of its parts, in their source's order."""

    points: Floats
    normals: Floats


@dataclass(frozen=True, eq=False)
class Mesh:
    """What a `Deformed` agent keeps from frame to frame."""

    triangles: NDArray[np.uint32]
    """Rows of three vertices. Those that a garment covers are left out."""
    materials: NDArray[np.uint32]
    """For each triangle, an index among its body's."""
    uvs: Floats
    colors: Floats
    """For each vertex. They multiply the material's."""
    parts: list[tuple[str, slice]]
    """Each part's name and its vertices."""


@dataclass(frozen=True, eq=False)
class Pose:
    """An agent's joints. Matrices are 4 by 4, for `matrix @ [x, y, z, 1]`."""

    joints: list[str]
    parents: list[int]
    """A root's is -1."""
    world_from_agent: NDArray[np.float64]
    agent_from_joint: Floats
    controls: dict[str, float]
    """The weight of each morph."""

    @property
    def world_from_joint(self) -> NDArray[np.float64]:
        return self.world_from_agent @ self.agent_from_joint


@dataclass(frozen=True, eq=False)
class Look:
    """What an agent keeps throughout the shot."""

    body: int
    """An index into `Crowd.bodies`."""
    scale: float
    colors: Floats
    """The linear base colour of each of its body's materials."""
    primvars: dict[str, str | float | list[float]]
    """As its USD has them: its group, its slots, its attributes and the colours that it drew."""


def _level(lod: int) -> int:
    if lod < 0:
        raise _native.Error(f"there is no level of detail {lod}: the finest is 0")
    return lod


class Crowd:
    """A `.walla` file. Any time can be asked for, in any order, from any thread. The GIL is released meanwhile."""

    def __init__(self, path: str | PathLike[str], frames: Frames | None = None) -> None:
        self._path, self._native = Path(path).absolute(), _native.Crowd(path, ends(frames))
        told = json.loads(self._native.describe())
        self._groups = told["groups"]
        self.frames = range(told["frames"][0], told["frames"][1] + 1)
        """The shot's. There is a second of handles either side."""
        self.fps: float = told["fps"]
        self.levels: int = told["levels"]
        """How many levels of detail there are. Level 0 is the source's own meshes."""
        self.bodies: list[dict[str, Any]] = told["bodies"]
        """Their joints, parts and materials, as the server describes them."""
        self.shot_from_world: NDArray[np.float64] = np.reshape(told["shot_from_world"], (4, 4)).T
        """From metres with Y up to the shot's units and axes."""

    @cached_property
    def agents(self) -> list[str]:
        """Every ID, such as `east_12`."""
        return [f"{group['name']}_{index}" for group in self._groups for index in range(group["count"])]

    def look(self, id: str) -> Look:
        told = json.loads(self._native.look(id))
        return Look(told["body"], told["scale"], np.array(told["colors"], np.float32), told["primvars"])

    def image(self, number: int) -> bytes:
        """The PNG or JPEG that a body's texture names."""
        return self._native.image(number)

    def bounds(self, frame: float, until: float | None = None, ids: Iterable[str] | None = None) -> Floats:
        """The least and greatest corners of a box round each agent, or NaN for one who is absent. Nobody is posed."""
        frames = frame, frame if until is None else until
        return self._native.bounds(self.agents if ids is None else list(ids), frames)

    def pose(self, id: str, frame: float) -> Pose:
        body, world_from_agent, agent_from_joint, weights = self._native.pose(id, frame)
        own = self.bodies[body]
        controls = dict(zip(own["controls"], weights, strict=True))
        return Pose(list(own["joints"]), list(own["parents"]), world_from_agent, agent_from_joint, controls)

    def deform(self, id: str, frame: float, lod: int = 0) -> Deformed:
        return self.deform_many([id], frame, lod)[0]

    def deform_many(self, ids: Iterable[str], frame: float, lod: int = 0) -> list[Deformed]:
        """The same for several, on every core."""
        found = self._native.deform(list(ids), frame, _level(lod))
        return [Deformed(points.reshape(-1, 3), normals.reshape(-1, 3)) for points, normals in found]

    def mesh(self, id: str, lod: int = 0) -> Mesh:
        found, parts, end = self._native.meshes(id, _level(lod)), [], 0
        for name, (triangles, _, uvs, _) in found:
            triangles += np.uint32(end)
            parts.append((name, slice(end, end := end + len(uvs))))
        triangles, materials, uvs, colors = (np.concatenate([lists[at] for _, lists in found]) for at in range(4))
        return Mesh(triangles, materials, uvs, colors, parts)

    def promote(
        self,
        id: str,
        to: str | PathLike[str],
        frames: Frames | None = None,
        *,
        tolerance: float | None = None,
        reduce: bool = False,
    ) -> dict[str, Any]:
        """Writes an agent for an animator as `walla promote` does, and gives its figures. `tolerance` is in metres."""
        figures, said = _native.promote(self._path, id, to, ends(frames), (tolerance, reduce))
        warn(said, 3)
        return dict(json.loads(figures))


def open(path: str | PathLike[str], frames: Frames | None = None) -> Crowd:
    """Opens a cache, and loads what some frames need, or all of it. Beyond what is loaded, agents hold still."""
    return Crowd(path, frames)
