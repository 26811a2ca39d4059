"""A live Blender rig as a render's deformer. It needs `bpy`."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from mathutils.kdtree import KDTree
from numpy.typing import NDArray

from walla._callbacks import Skinned, Subject
from walla._native import Error

__all__ = ["Rig"]

Array = NDArray[Any]
# A point of the rig stands for one of the body's if they are this near at rest. Metres.
SAME_POINT = 1e-3


def _moved(points: Array, matrix: Array) -> Array:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def _points(mesh: Any) -> Array:
    points = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", points.ravel())
    return points


def similarity(sources: Array, targets: Array) -> Array:
    """The turn, scale and move that best take some points onto others (Umeyama, 1991)."""
    own, theirs = sources - sources.mean(0), targets - targets.mean(0)
    left, spreads, right = np.linalg.svd(theirs.T @ own)
    signs = np.array([1, 1, np.sign(np.linalg.det(left @ right))])
    matrix = np.eye(4)
    matrix[:3, :3] = (left * signs) @ right * (spreads @ signs / np.square(own).sum())
    matrix[:3, 3] = targets.mean(0) - matrix[:3, :3] @ sources.mean(0)
    return matrix


class Rig:
    """An armature and the meshes that it deforms, which are posed as each agent in turn.

    Bones and shape keys take the joints and controls of their names, and whatever else the rig does goes on top:
    lattices, correctives, drivers and smoothing. It may have any units and axes. A mesh that it lacks, such as a
    garment, keeps Walla's skinning. With `body`, so does every agent who has another body.
    """

    def __init__(self, armature: Any, body: str | None = None) -> None:
        if armature.type != "ARMATURE":
            raise Error(f"{armature.name!r} is not an armature")
        self._armature, self._body = armature, body
        self._things = [it for it in bpy.data.objects if it.type == "MESH" and it.find_armature() == armature]
        self._things += [it for it in armature.children if it.type == "MESH" and it not in self._things]
        self._agent_from_rig: Array | None = None
        self._matches: dict[tuple[str, str], list[tuple[Any, Array, Array]]] = {}

    def __call__(self, subject: Subject) -> None:
        if self._body not in (None, subject.body):
            return
        if self._agent_from_rig is None:
            self._agent_from_rig = self._align(subject)
        matches = [self._match(subject.body, mesh, self._agent_from_rig) for mesh in subject.meshes]
        if not any(matches):
            cause = f"no mesh of {self._armature.name!r} lies on the body {subject.body!r} at rest"
            raise Error(f"{cause}: name the body that it is for, with `body=`")
        self._pose(subject, self._agent_from_rig)
        graph, posed = bpy.context.evaluated_depsgraph_get(), {}
        for mesh, found in zip(subject.meshes, matches, strict=True):
            for thing, ours, theirs in found:
                if thing not in posed:
                    posed[thing] = self._evaluated(thing, graph, self._agent_from_rig)
                mesh.points[ours] = posed[thing][theirs]

    def _rig_from(self, thing: Any) -> Array:
        return np.array(self._armature.matrix_world.inverted() @ thing.matrix_world)

    def _align(self, subject: Subject) -> Array:
        bones = self._armature.data.bones
        shared = [at for at, name in enumerate(subject.joints) if name in bones]
        if len(shared) < 3:
            raise Error(f"{self._armature.name!r} has no bones called as the joints of {subject.body!r} are")
        heads = np.array([bones[subject.joints[at]].head_local for at in shared])
        return similarity(heads, subject.rest[shared, :3, 3].astype(np.float64))

    def _match(self, body: str, mesh: Skinned, agent_from_rig: Array) -> list[tuple[Any, Array, Array]]:
        """The rig's objects that a mesh is made of, each with the mesh's points and its own. Importers split, join
        and weld meshes, so they go by where they are at rest."""
        if (body, mesh.name) not in self._matches:
            rests = [_moved(_points(thing.data), agent_from_rig @ self._rig_from(thing)) for thing in self._things]
            self._matches[body, mesh.name] = self._pair(mesh.rest, rests) if rests else []
        return self._matches[body, mesh.name]

    def _pair(self, wanted: Array, rests: list[Array]) -> list[tuple[Any, Array, Array]]:
        # The same order is best, since it tells apart points that touch, as lips do.
        for thing, rest in zip(self._things, rests, strict=True):
            if rest.shape == wanted.shape and np.abs(rest - wanted).max() < SAME_POINT:
                return [(thing, np.arange(len(rest)), np.arange(len(rest)))]
        owners = np.repeat(np.arange(len(rests)), [len(rest) for rest in rests])
        indices, tree = np.concatenate([np.arange(len(rest)) for rest in rests]), KDTree(len(owners))
        for at, point in enumerate(np.concatenate(rests)):
            tree.insert(point, at)
        tree.balance()
        found = [tree.find(point) for point in wanted]
        if max(distance for *_, distance in found) > SAME_POINT:
            return []
        nearest = np.array([at for _, at, _ in found])
        shares = [(self._things[at], np.flatnonzero(owners[nearest] == at)) for at in np.unique(owners[nearest])]
        return [(thing, ours, indices[nearest[ours]]) for thing, ours in shares]

    def _pose(self, subject: Subject, agent_from_rig: Array) -> None:
        moves = np.linalg.inv(agent_from_rig) @ subject.agent_from_joint @ np.linalg.inv(subject.rest) @ agent_from_rig
        by_name = dict(zip(subject.joints, moves, strict=True))
        for bone in self._armature.pose.bones:
            if bone.name in by_name:
                above = next((by_name[it.name] for it in bone.parent_recursive if it.name in by_name), np.eye(4))
                rest = np.array(bone.bone.matrix_local)
                bone.matrix_basis = Matrix((np.linalg.inv(above @ rest) @ by_name[bone.name] @ rest).tolist())
        for keys in filter(None, (thing.data.shape_keys for thing in self._things)):
            for key in keys.key_blocks[1:]:
                if (weight := subject.controls.get(key.name)) is not None:
                    key.slider_min, key.slider_max = min(key.slider_min, weight), max(key.slider_max, weight)
                    key.value = weight

    def _evaluated(self, thing: Any, graph: Any, agent_from_rig: Array) -> Array:
        posed = thing.evaluated_get(graph)
        if len(posed.data.vertices) != len(thing.data.vertices):
            raise Error(f"a modifier of {thing.name!r} changes its number of points: hide it in the viewport")
        return _moved(_points(posed.data), agent_from_rig @ self._rig_from(posed))
