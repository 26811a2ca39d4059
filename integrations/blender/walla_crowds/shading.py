"""A body's materials, which take each agent's colours from the mesh."""

import hashlib
import tempfile
from pathlib import Path
from typing import Any

import bpy
import walla

COLOR = "walla_color"
SOURCE = "walla_source"
EXTENSIONS = {"repeat": "REPEAT", "mirror": "MIRROR", "clamp": "EXTEND"}
SOCKETS = {"roughness": "Roughness", "metallic": "Metallic", "opacity": "Alpha", "emission": "Emission Color"}


def materials(crowd: walla.Crowd, body: int) -> list[Any]:
    """One that the file has already is left as the artist has it."""
    own, known = crowd.bodies[body], {it[SOURCE]: it for it in bpy.data.materials if SOURCE in it}
    names = [f"{own['cast']}/{own['name']}/{told['usd_name']}" for told in own["materials"]]
    return [known.get(name) or _new(crowd, told, name) for name, told in zip(names, own["materials"], strict=True)]


def _new(crowd: walla.Crowd, told: dict[str, Any], name: str) -> Any:
    material = bpy.data.materials.new(name.partition("/")[2])
    material[SOURCE], material.diffuse_color = name, (*told["color"], 1)
    tree = material.node_tree
    inputs = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs

    def node(kind: str, *sources: Any, **settings: object) -> Any:
        made = tree.nodes.new(f"ShaderNode{kind}")
        made.location = -300, 900 - 300 * len(tree.nodes)
        for key, value in settings.items():
            setattr(made, key, value)
        for socket, source in zip(made.inputs, sources, strict=False):
            if isinstance(source, int | float):
                socket.default_value = source
            else:
                tree.links.new(source, socket)
        return made.outputs

    inputs["Roughness"].default_value, inputs["Metallic"].default_value = told["roughness"], told["metallic"]
    inputs["Emission Color"].default_value, inputs["Emission Strength"].default_value = (*told["emission"], 1), 1
    wired = {"Base Color": node("Attribute", attribute_name=COLOR)["Color"]}
    for texture in told["textures"]:
        drives = texture["input"]
        color, alpha = node("TexImage", image=_image(crowd, texture), extension=EXTENSIONS[texture["wrap"][0]])
        if drives == "color":
            wired["Base Color"] = node("VectorMath", wired["Base Color"], color, operation="MULTIPLY")[0]
            if told["alpha_cutoff"] is not None:
                wired["Alpha"] = node("Math", alpha, told["alpha_cutoff"], operation="GREATER_THAN")[0]
        elif drives == "roughness_metallic":
            for key, channel in zip(("roughness", "metallic"), node("SeparateColor", color)[1:], strict=True):
                wired[SOCKETS[key]] = node("Math", channel, told[key], operation="MULTIPLY")[0]
        elif drives == "normal":
            wired["Normal"] = node("NormalMap", 1, color)[0]
        elif drives == "emission":
            wired[SOCKETS[drives]] = glow = node("VectorMath", color, operation="MULTIPLY")[0]
            glow.node.inputs[1].default_value = told["emission"]
        elif drives in SOCKETS:
            wired[SOCKETS[drives]] = [*node("SeparateColor", color), alpha][texture["channel"]]
    for socket, output in wired.items():
        tree.links.new(output, inputs[socket])
    return material


def _image(crowd: walla.Crowd, texture: dict[str, Any]) -> Any:
    """It is packed into the file, and named for its content."""
    tiles = {own["tile"]: crowd.image(own["image"]) for own in texture["images"]}
    name = f"{texture['input']}_{hashlib.sha256(b''.join(tiles.values())).hexdigest()[:12]}"
    if name in bpy.data.images:
        return bpy.data.images[name]
    with tempfile.TemporaryDirectory() as folder:
        ending = "png" if next(iter(tiles.values())).startswith(b"\x89PNG") else "jpg"
        paths = [Path(folder, f"image.{tile or 0}.{ending}") for tile in tiles]
        for path, content in zip(paths, tiles.values(), strict=True):
            path.write_bytes(content)
        image = bpy.data.images.load(str(paths[0]))
        if None not in tiles:
            image.source, image.filepath = "TILED", str(Path(folder, f"image.<UDIM>.{ending}"))
            image.reload()
        image.name = name
        if texture["input"] not in ("color", "emission"):
            image.colorspace_settings.name = "Non-Color"
        image.pack()
    return image
