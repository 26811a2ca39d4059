"""The panel, its buttons, and the handlers that keep the crowd on the scene's frame."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import walla
from bpy.app.handlers import persistent

from .sending import send
from .showing import Showing

# By the names of scenes.
showings: dict[str, Showing] = {}
rendering: set[str] = set()


def source(scene: Any) -> Path:
    return Path(bpy.path.abspath(scene.walla.path))


def load(scene: Any) -> Showing:
    path = source(scene)
    crowd = walla.Shot(path).simulate() if path.suffix.lower() == ".toml" else walla.open(path)
    showings[scene.name] = Showing(crowd)
    return showings[scene.name]


def show(scene: Any) -> None:
    """A file that was saved with a crowd loads it again, as a farm needs."""
    if scene.walla.crowd and scene.walla.path:
        showing = showings.get(scene.name) or load(scene)
        if scene.name in rendering:
            showing.show(scene, int(scene.walla.render_level), is_final=True)
        else:
            showing.show(scene, int(scene.walla.preview_level), is_final=False)


@persistent
def on_frame(scene: Any, *_: object) -> None:
    # Cycles visits the ends of the shutter too, but blurs the crowd by its velocities.
    if scene.name not in rendering:
        show(scene)


@persistent
def before_render(scene: Any, *_: object) -> None:
    rendering.add(scene.name)
    show(scene)


@persistent
def after_render(scene: Any, *_: object) -> None:
    rendering.discard(scene.name)
    show(scene)


@persistent
def on_open(*_: object) -> None:
    showings.clear()
    rendering.clear()


def reported(operator: Any, work: Callable[[], str]) -> set[str]:
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", walla.ShotWarning)
        try:
            operator.report({"INFO"}, work())
        except (walla.Error, OSError) as error:
            operator.report({"ERROR"}, str(error))
            return {"CANCELLED"}
    for warning in said:
        operator.report({"WARNING"}, str(warning.message))
    return {"FINISHED"}


def bring(scene: Any) -> str:
    crowd = load(scene).crowd
    if not scene.walla.crowd:
        scene.walla.crowd = bpy.data.collections.new("Walla crowd")
        scene.collection.children.link(scene.walla.crowd)
    scene.frame_start, scene.frame_end = crowd.frames[0], crowd.frames[-1]
    scene.render.fps, scene.render.fps_base = round(crowd.fps), round(crowd.fps) / crowd.fps
    # The crowd's meshes change during a render, so the viewport must not draw them then.
    scene.render.use_lock_interface = scene.render.use_motion_blur = True
    scene.frame_set(min(max(scene.frame_current, scene.frame_start), scene.frame_end))
    return f"{len(crowd.agents)} agents"


class Load(bpy.types.Operator):
    """Simulate the shot if it has changed, and show its crowd"""

    bl_idname, bl_label = "walla.load", "Load Crowd"

    def execute(self, context: Any) -> set[str]:
        return reported(self, lambda: bring(context.scene))


class Send(bpy.types.Operator):
    """Make the selected meshes the shot's set, the selected curves its paths, and the selected camera its own"""

    bl_idname, bl_label = "walla.send", "Send Selection to Shot"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return source(context.scene).suffix.lower() == ".toml" and bool(context.selected_objects)

    def execute(self, context: Any) -> set[str]:
        def work() -> str:
            scene = context.scene
            space = (showings.get(scene.name) or load(scene)).crowd.shot_from_world
            # The crowd need not follow while the camera is read frame by frame.
            crowd, scene.walla.crowd = scene.walla.crowd, None
            try:
                things = [it for it in context.selected_objects if not crowd or it.name not in crowd.objects]
                sent = send(source(scene), scene, things, space)
            finally:
                scene.walla.crowd = crowd
            scene.walla.path = str(sent)
            return f"{sent.name}: {bring(scene)}"

        return reported(self, work)


def levels(name: str, default: int) -> Any:
    labels = "Full", "High", "Medium", "Low", "Lowest"
    items = [(str(level), label, f"Level of detail {level}") for level, label in enumerate(labels)]
    return bpy.props.EnumProperty(name=name, items=items, default=str(default), update=lambda _, it: show(it.scene))


class Settings(bpy.types.PropertyGroup):
    # Blender takes properties from annotations.
    __annotations__ = {
        "path": bpy.props.StringProperty(name="Shot", description="A .toml or a .walla", subtype="FILE_PATH"),
        "crowd": bpy.props.PointerProperty(type=bpy.types.Collection),
        "preview_level": levels("Preview", 4),
        "render_level": levels("Render", 0),
    }


class Panel(bpy.types.Panel):
    bl_idname, bl_label = "WALLA_PT_crowd", "Walla"
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Walla"

    def draw(self, context: Any) -> None:
        self.layout.prop(context.scene.walla, "path")
        self.layout.operator(Load.bl_idname)
        self.layout.prop(context.scene.walla, "preview_level")
        self.layout.prop(context.scene.walla, "render_level")
        self.layout.operator(Send.bl_idname)


CLASSES = Settings, Load, Send, Panel
HANDLERS = {
    "frame_change_pre": on_frame,
    "render_pre": before_render,
    "render_complete": after_render,
    "render_cancel": after_render,
    "load_pre": on_open,
}


def register() -> None:
    for own in CLASSES:
        bpy.utils.register_class(own)
    bpy.types.Scene.walla = bpy.props.PointerProperty(type=Settings)
    for event, handler in HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)


def unregister() -> None:
    for event, handler in HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    del bpy.types.Scene.walla
    for own in reversed(CLASSES):
        bpy.utils.unregister_class(own)
    on_open()
