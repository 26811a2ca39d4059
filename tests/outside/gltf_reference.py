"""Evaluates a glTF file as its specification says, with numpy alone, to judge Walla's reader."""

import base64
import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
KINDS = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def matrix(translation: Any, rotation: Any, scale: Any = (1, 1, 1)) -> Array:
    """A 4x4 matrix for column vectors."""
    x, y, z, w = np.array(rotation) / np.linalg.norm(rotation)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    result = np.eye(4)
    result[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) * scale
    result[:3, 3] = translation
    return result


def skinned(points: Array, joints: Array, weights: Array, matrices: Array) -> Array:
    """Linear blend skinning."""
    blended = np.einsum("vk,vkij->vij", weights / weights.sum(1, keepdims=True), matrices[joints.astype(int)])
    return np.asarray(np.einsum("vij,vj->vi", blended[:, :3, :3], points) + blended[:, :3, 3])


class Gltf:
    """One file."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        self.json = json.loads(data[20:end] if data[:4] == b"glTF" else data)
        self.buffers = []
        for uri in (buffer.get("uri", "") for buffer in self.json["buffers"]):
            if uri.startswith("data:"):
                self.buffers.append(base64.b64decode(uri.split(",")[1]))
            else:
                self.buffers.append((path.parent / uri).read_bytes() if uri else data[end + 8 :])

    def run(self, where: Any, code: int, count: int, width: int) -> Array:
        """Elements from a buffer view."""
        view, kind = self.json["bufferViews"][where["bufferView"]], np.dtype(KINDS[code])
        start = view.get("byteOffset", 0) + where.get("byteOffset", 0)
        strides = (view.get("byteStride", width * kind.itemsize), kind.itemsize)
        return np.ndarray((count, width), kind, self.buffers[view["buffer"]], start, strides).astype(float)

    def read(self, index: int) -> Array:
        """An accessor's elements."""
        accessor = self.json["accessors"][index]
        code, count, width = accessor["componentType"], accessor["count"], WIDTHS[accessor["type"]]
        values = self.run(accessor, code, count, width) if "bufferView" in accessor else np.zeros((count, width))
        if sparse := accessor.get("sparse"):
            at = self.run(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            values[at[:, 0].astype(int)] = self.run(sparse["values"], code, sparse["count"], width)
        return values / np.iinfo(KINDS[code]).max if accessor.get("normalized") else values

    def sample(self, sampler: Any, time: float, is_rotation: bool) -> Array:
        """A sampler's value."""
        times, kind = self.read(sampler["input"])[:, 0], sampler.get("interpolation")
        keys = self.read(sampler["output"]).reshape(len(times), 3 if kind == "CUBICSPLINE" else 1, -1)
        values = keys[:, keys.shape[1] // 2]
        after = int(np.searchsorted(times, time, "right"))
        if after in (0, len(times)) or kind == "STEP":
            return np.asarray(values[max(after - 1, 0)])
        a, b, span = values[after - 1], values[after], times[after] - times[after - 1]
        t = (time - times[after - 1]) / span
        if kind == "CUBICSPLINE":
            slopes = (t**3 - 2 * t**2 + t) * keys[after - 1, 2] + (t**3 - t**2) * keys[after, 0]
            return np.asarray(a + (3 * t**2 - 2 * t**3) * (b - a) + span * slopes)
        if is_rotation and abs(a @ b) < 1 - 1e-7:
            angle = np.arccos(abs(a @ b))
            return np.asarray(np.sin((1 - t) * angle) * a + np.sin(t * angle) * np.sign(a @ b) * b)
        return np.asarray(a + t * ((b * np.sign(a @ b) if is_rotation else b) - a))

    def points(self, clip: int | None, seconds: float) -> list[Array]:
        """Each mesh node's triangle corners in the default pose, or so long after a clip's first key.

        Animated scale is left out, as Walla leaves it out.
        """
        nodes = [dict(node) for node in self.json["nodes"]]
        if clip is not None:
            animation = self.json["animations"][clip]
            start = min(self.read(sampler["input"]).min() for sampler in animation["samplers"])
            for channel in animation["channels"]:
                sampler, path = animation["samplers"][channel["sampler"]], channel["target"]["path"]
                if path != "scale":
                    nodes[channel["target"]["node"]][path] = self.sample(sampler, start + seconds, path == "rotation")
        parents = {child: index for index, node in enumerate(nodes) for child in node.get("children", [])}

        def world(index: int) -> Array:
            node = nodes[index]
            if "world" not in node:
                parts = node.get("translation", 0), node.get("rotation", (0, 0, 0, 1)), node.get("scale", 1)
                local = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else matrix(*parts)
                node["world"] = world(parents[index]) @ local if index in parents else local
            return np.asarray(node["world"])

        def corners(index: int, primitive: Any) -> Array:
            node, attributes = nodes[index], primitive["attributes"]
            points = self.read(attributes["POSITION"])
            weights = node.get("weights", self.json["meshes"][node["mesh"]].get("weights", []))
            for weight, target in zip(weights, primitive.get("targets", []), strict=False):
                points = points + weight * self.read(target["POSITION"])
            if "skin" in node:
                skin = self.json["skins"][node["skin"]]
                binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                matrices = np.array([world(joint) for joint in skin["joints"]]) @ binds
                points = skinned(
                    points, self.read(attributes["JOINTS_0"]), self.read(attributes["WEIGHTS_0"]), matrices
                )
            else:
                points = points @ world(index)[:3, :3].T + world(index)[:3, 3]
            return points[self.read(primitive["indices"])[:, 0].astype(int)] if "indices" in primitive else points

        meshes = [(index, self.json["meshes"][node["mesh"]]) for index, node in enumerate(nodes) if "mesh" in node]
        return [np.concatenate([corners(index, part) for part in mesh["primitives"]]) for index, mesh in meshes]
