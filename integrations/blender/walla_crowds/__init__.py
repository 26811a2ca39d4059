"""The panel, its buttons, and the handlers that keep the crowd on the scene's frame."""

import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import walla
from bpy.app.handlers import persistent
from bpy_extras import view3d_utils

from .baking import Importing, bake
from .picking import nearest
from .promoting import IK, SIMULATION, family, heroes, promote
from .sending import send, send_back
from .showing import Showing

# By the names of scenes.
showings: dict[str, Showing] = {}
rendering: set[str] = set()
# The importer looks for it by this name.
glTF2ImportUserExtension = Importing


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


def crowd_of(scene: Any) -> walla.Crowd:
    return (showings.get(scene.name) or load(scene)).crowd


def sent(scene: Any, write: Callable[[Any], Path]) -> str:
    """Shows the shot that `write` makes, which is given shot_from_world."""
    # The crowd need not follow while things are read frame by frame.
    space, crowd, scene.walla.crowd = crowd_of(scene).shot_from_world, scene.walla.crowd, None
    try:
        path = write(space)
    finally:
        scene.walla.crowd = crowd
    scene.walla.path = str(path)
    return f"{path.name}: {bring(scene)}"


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
        scene, selected = context.scene, context.selected_objects
        things = [it for it in selected if not scene.walla.crowd or it.name not in scene.walla.crowd.objects]
        return reported(self, lambda: sent(scene, lambda space: send(source(scene), scene, things, space)))


class Pick(bpy.types.Operator):
    """Click on an agent. From a script, it is the one nearest to the 3D cursor"""

    bl_idname, bl_label = "walla.pick", "Pick Agent"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.walla.crowd)

    def invoke(self, context: Any, _: object) -> set[str]:
        context.window.cursor_modal_set("EYEDROPPER")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[str]:
        if event.value != "PRESS" or event.type not in ("LEFTMOUSE", "RIGHTMOUSE", "ESC"):
            return {"PASS_THROUGH"}
        context.window.cursor_modal_restore()
        if event.type != "LEFTMOUSE":
            return {"CANCELLED"}
        region = next(region for region in context.area.regions if region.type == "WINDOW")
        view = region, region.data, (event.mouse_x - region.x, event.mouse_y - region.y)
        return self.pick(
            context.scene, view3d_utils.region_2d_to_origin_3d(*view), view3d_utils.region_2d_to_vector_3d(*view)
        )

    def execute(self, context: Any) -> set[str]:
        return self.pick(context.scene, context.scene.cursor.location)

    def pick(self, scene: Any, *ray: Any) -> set[str]:
        def work() -> str:
            scene.walla.agent = nearest(crowd_of(scene), scene.frame_current, *ray)
            return str(scene.walla.agent)

        return reported(self, work)


class Promote(bpy.types.Operator):
    """Take the agent out of the crowd, with its clips' own keys on NLA tracks"""

    bl_idname, bl_label, bl_options = "walla.promote", "Promote", {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.walla.crowd and context.scene.walla.agent) and context.mode == "OBJECT"

    def execute(self, context: Any) -> set[str]:
        def work() -> str:
            scene = context.scene
            context.view_layer.objects.active = promote(scene, crowd_of(scene), scene.walla.agent)
            scene.walla.shows_simulation = True
            scene.frame_set(scene.frame_current)
            return f"{scene.walla.agent} is promoted"

        return reported(self, work)


class SendBack(bpy.types.Operator):
    """Put each promoted agent in its place in the shot, as it is animated here"""

    bl_idname, bl_label = "walla.send_back", "Send Back"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return source(context.scene).suffix.lower() == ".toml" and bool(heroes(context.scene))

    def execute(self, context: Any) -> set[str]:
        scene = context.scene
        return reported(self, lambda: sent(scene, lambda _: send_back(source(scene), scene.walla, heroes(scene))))


class Bake(bpy.types.Operator):
    """Take the active rig through its calisthenic, and write the plain skinned character that best matches it"""

    bl_idname, bl_label = "walla.bake", "Bake Rig"
    __annotations__ = {
        "filepath": bpy.props.StringProperty(name="File", description="A .glb or a .usdc", subtype="FILE_PATH"),
        "reach": bpy.props.FloatProperty(
            name="Reach",
            description="How far each way a control turns that has no Limit Rotation",
            subtype="ANGLE",
            default=math.radians(60),
            min=0,
            max=math.pi,
        ),
        "with_action": bpy.props.BoolProperty(name="Action Too", description="Its frames are examples", default=True),
        "influences": bpy.props.IntProperty(name="Influences", default=4, min=1, max=16),
        "correctives": bpy.props.IntProperty(name="Correctives", default=16, min=0, max=99),
        "smooth": bpy.props.FloatProperty(name="Smooth", description="10 suits garments", default=1, min=0),
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.object and context.object.type == "ARMATURE") and context.mode in ("OBJECT", "POSE")

    def invoke(self, context: Any, _: object) -> set[str]:
        self.properties.filepath = self.properties.filepath or f"{bpy.path.clean_name(context.object.name)}.glb"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[str]:
        def work() -> str:
            options = {name: getattr(self, name) for name in Bake.__annotations__}
            to = Path(bpy.path.abspath(options.pop("filepath")))
            figures = bake(context.object, to, **options)
            errors = figures["held_out"] or figures["fitted"]
            return f"{to.name}: {errors['rms_mm']} mm RMS and {errors['worst_mm']} mm at worst"

        return reported(self, work)


def mute_simulation(settings: Any, context: Any) -> None:
    owners = [owner for root in heroes(context.scene).values() for owner in family(root) if owner.animation_data]
    for track in filter(None, (owner.animation_data.nla_tracks.get(SIMULATION) for owner in owners)):
        track.mute = not settings.shows_simulation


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
        "agent": bpy.props.StringProperty(name="Agent", description="An ID, such as east_12"),
        "rig": bpy.props.PointerProperty(
            name="Control Rig",
            description="The armature that the clips were animated on, with their actions in this file",
            type=bpy.types.Object,
            poll=lambda _, thing: thing.type == "ARMATURE",
        ),
        "shows_simulation": bpy.props.BoolProperty(name="Simulation Layer", default=True, update=mute_simulation),
        "step_around": bpy.props.BoolProperty(name="Neighbours Step Around"),
        "is_asset": bpy.props.BoolProperty(name="Deliver as Own Asset"),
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
        self.layout.operator(Bake.bl_idname)


class HeroPanel(bpy.types.Panel):
    bl_idname, bl_label = "WALLA_PT_hero", "Hero"
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Walla"

    def draw(self, context: Any) -> None:
        settings, row = context.scene.walla, self.layout.row(align=True)
        row.prop(settings, "agent")
        row.operator(Pick.bl_idname, text="", icon="EYEDROPPER")
        self.layout.prop(settings, "rig")
        self.layout.operator(Promote.bl_idname)
        for bone in context.object.pose.bones if context.object and context.object.pose else ():
            if bone.name.startswith("goal.") and IK in bone:
                self.layout.prop(bone, f'["{IK}"]', text=bone.name, slider=True)
        for name in "shows_simulation", "step_around", "is_asset":
            self.layout.prop(settings, name)
        self.layout.operator(SendBack.bl_idname)


CLASSES = Settings, Load, Send, Pick, Promote, SendBack, Bake, Panel, HeroPanel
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
