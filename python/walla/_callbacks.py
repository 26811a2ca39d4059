"""What a shot shows its steering and its deformer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from walla._crowd import Floats
from walla._native import Error


@dataclass(frozen=True, eq=False)
class Step:
    """Every agent before a step of the simulation. Each array has a row for each of the `ids`."""

    frame: float
    seconds: float
    """How long the step lasts: about a twelfth of one."""
    ids: tuple[str, ...]
    positions: Floats
    velocities: Floats
    headings: Floats
    """Radians round from +Z toward +X."""
    free: NDArray[np.bool_]
    """Whether each can be steered: it is there, on its feet, and is not playing an action, escaping or frozen."""
    wanted: Floats
    """The velocity that each one's cue wants. Change it in place, or return another."""


@dataclass(frozen=True, eq=False)
class Skinned:
    """One of a `Subject`'s meshes, with its file's points in their order."""

    name: str
    rest: Floats
    points: Floats
    """Where Walla's own skinning puts them."""


@dataclass(frozen=True, eq=False)
class Subject:
    """One agent at one moment, in its own space. Matrices are 4 by 4, for `matrix @ [x, y, z, 1]`."""

    id: str
    frame: float
    body: str
    slots: dict[str, str]
    joints: list[str]
    world_from_agent: NDArray[np.float64]
    agent_from_joint: Floats
    rest: Floats
    """Each agent_from_joint that its meshes are bound in."""
    controls: dict[str, float]
    """The weight of each morph: of the face, the muscles, the dials and the cycles."""
    meshes: list[Skinned]
    """Move their `points` in place, or return `{name: points}` for those that the rig has."""


Steering = Callable[[Step], ArrayLike | None]
Deformer = Callable[[Subject], Mapping[str, ArrayLike] | None]


def _replace(own: Floats, given: ArrayLike, what: str) -> None:
    if np.shape(given) != own.shape:
        raise Error(f"{what} has to have the shape {own.shape}, and has {np.shape(given)}")
    own[:] = given


def steer_with(steering: Steering, fields: dict[str, Any]) -> None:
    step = Step(**fields)
    if (wanted := steering(step)) is not None:
        _replace(step.wanted, wanted, "what the steering returns")


def deform_with(deformer: Deformer, fields: dict[str, Any]) -> None:
    fields.update(slots=dict(fields["slots"]), controls=dict(fields["controls"]))
    fields["meshes"] = [Skinned(*mesh) for mesh in fields["meshes"]]
    subject = Subject(**fields)
    for name, points in (deformer(subject) or {}).items():
        named = [mesh for mesh in subject.meshes if mesh.name == name]
        if len(named) != 1:
            names = ", ".join(repr(mesh.name) for mesh in subject.meshes)
            raise Error(f"the deformer returned {name!r}, which is not the name of one mesh: {subject.id} has {names}")
        _replace(named[0].points, points, f"the deformer's {name!r}")
