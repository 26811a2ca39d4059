"""A crowd as one mesh for each body, in metres with Z up."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
import walla
from mathutils import Matrix
from numpy.typing import NDArray

from .shading import COLOR, materials

# For rows of points.
Z_UP_FROM_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], np.float32)
Z_UP = Matrix(Z_UP_FROM_Y_UP.T.tolist()).to_4x4().freeze()
# Velocities are measured over this many frames either side.
GLANCE = 0.25
BODY = "walla_body"
# On a locomotion root: the ID of its agent, whom the crowd then leaves out.
HERO = "walla_hero"


@dataclass
class Showing:
    crowd: walla.Crowd
    looks: dict[str, walla.Look] = field(default_factory=dict)
    # For each body, the level and the agents that its mesh has the faces of.
    built: dict[int, tuple[int, bool, list[str]]] = field(default_factory=dict)

    def show(self, scene: Any, level: int, is_final: bool) -> None:
        crowd, frame, collection = self.crowd, scene.frame_current + scene.frame_subframe, scene.walla.crowd
        if not self.looks:
            self.looks = {agent: crowd.look(agent) for agent in crowd.agents}
        casts: dict[int, list[str]] = {look.body: [] for look in self.looks.values()}
        promoted = {thing[HERO] for thing in scene.objects if HERO in thing}
        for agent in (crowd.agents[at] for at in np.flatnonzero(~np.isnan(crowd.bounds(frame)[:, 0, 0]))):
            if agent not in promoted:
                casts[self.looks[agent].body].append(agent)
        things = {thing[BODY]: thing for thing in collection.objects if BODY in thing}
        for gone in things.keys() - casts.keys():
            bpy.data.meshes.remove(things[gone].data)
        for body, agents in casts.items():
            if body not in things:
                name = crowd.bodies[body]["name"]
                things[body] = bpy.data.objects.new(name, bpy.data.meshes.new(name))
                things[body][BODY] = body
                collection.objects.link(things[body])
                self.built.pop(body, None)
            mesh = things[body].data
            if body not in self.built:
                mesh.materials.clear()
                for material in materials(crowd, body):
                    mesh.materials.append(material)
            if self.built.get(body) != (level, is_final, agents) or not mesh.vertices:
                self._build(mesh, agents, level)
                self.built[body] = level, is_final, agents
            if agents:
                self._move(mesh, agents, (frame, level), is_final)

    def _build(self, mesh: Any, agents: list[str], level: int) -> None:
        mesh.clear_geometry()
        if not agents:
            return
        own = [self.crowd.mesh(agent, level) for agent in agents]
        sizes = [len(each.uvs) for each in own]
        starts = np.cumsum([0, *sizes[:-1]])
        corners = np.concatenate([each.triangles + start for each, start in zip(own, starts, strict=True)])
        corners = corners.astype(np.int32).ravel()
        mesh.vertices.add(sum(sizes))
        mesh.loops.add(len(corners))
        mesh.polygons.add(len(corners) // 3)
        mesh.loops.foreach_set("vertex_index", corners)
        mesh.polygons.foreach_set("loop_start", np.arange(0, len(corners), 3, dtype=np.int32))
        _put(mesh, "material_index", ("INT", "FACE"), np.concatenate([each.materials for each in own]).astype(np.int32))
        _put(mesh, "UVMap", ("FLOAT2", "CORNER"), np.concatenate([each.uvs for each in own])[corners])
        colors = np.ones((len(corners) // 3, 3, 4), np.float32)
        tints = [self.looks[agent].colors[each.materials] for agent, each in zip(agents, own, strict=True)]
        colors[..., :3] = np.concatenate([each.colors for each in own])[corners].reshape(-1, 3, 3)
        colors[..., :3] *= np.concatenate(tints)[:, None]
        _put(mesh, COLOR, ("BYTE_COLOR", "CORNER"), colors)
        randoms = np.array([self.looks[agent].primvars["agent:random"] for agent in agents], np.float32)
        _put(mesh, "agent_random", ("FLOAT", "POINT"), randoms.repeat(sizes))
        mesh.color_attributes.active_color_name = COLOR
        mesh.update(calc_edges=True)

    def _move(self, mesh: Any, agents: list[str], moment: tuple[float, int], is_final: bool) -> None:
        frame, level = moment

        def joined(found: list[walla.Deformed], name: str = "points") -> NDArray[np.float32]:
            return np.asarray(np.concatenate([getattr(each, name) for each in found]) @ Z_UP_FROM_Y_UP)

        now = self.crowd.deform_many(agents, frame, level)
        _put(mesh, "position", ("FLOAT_VECTOR", "POINT"), joined(now))
        if is_final:
            before, after = (joined(self.crowd.deform_many(agents, frame + by, level)) for by in (-GLANCE, GLANCE))
            _put(mesh, "velocity", ("FLOAT_VECTOR", "POINT"), (after - before) * (self.crowd.fps / (2 * GLANCE)))
            # Blender's own normals would show every seam.
            _put(mesh, "custom_normal", ("FLOAT_VECTOR", "POINT"), joined(now, "normals"))
        mesh.update()


def _put(mesh: Any, name: str, kind: tuple[str, str], values: NDArray[Any]) -> None:
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, *kind)
    key = {"INT": "value", "FLOAT": "value", "BYTE_COLOR": "color"}.get(kind[0], "vector")
    attribute.data.foreach_set(key, values.ravel())
