"""What OpenUSD makes of a stage, and stages that use much of what USD offers."""

import numpy as np
from pxr import Gf, Sdf, Usd, UsdGeom, UsdSkel


def placed(points, matrix):
    matrix = np.array(matrix)
    return np.array(points, float) @ matrix[:3, :3] + matrix[3, :3]


def mesh_points(root, time):
    """The world points of each mesh that a final render draws under a prim, in order, with instances in place."""
    found, walk = [], iter(Usd.PrimRange(root, Usd.TraverseInstanceProxies()))
    for prim in walk:
        image = UsdGeom.Imageable(prim)
        if not image or image.ComputeVisibility(time) == "invisible" or image.ComputePurpose() in ("guide", "proxy"):
            continue
        world = image.ComputeLocalToWorldTransform(time)
        if prim.IsA(UsdGeom.Mesh):
            found.append(placed(UsdGeom.Mesh(prim).GetPointsAttr().Get(time), world))
        elif instancer := UsdGeom.PointInstancer(prim):
            walk.PruneChildren()
            prototypes = [prim.GetStage().GetPrimAtPath(path) for path in instancer.GetPrototypesRel().GetTargets()]
            places = instancer.ComputeInstanceTransformsAtTime(
                time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask
            )
            mask = list(instancer.ComputeMaskAtTime(time)) or [True] * len(places)
            for kind, place, is_shown in zip(instancer.GetProtoIndicesAttr().Get(time), places, mask, strict=True):
                above = UsdGeom.XformCache(time).GetLocalToWorldTransform(prototypes[kind].GetParent()).GetInverse()
                found += [placed(own, above * place * world) for own in mesh_points(prototypes[kind], time) if is_shown]
    return found


def skinned(path):
    """A stage with its skinning baked on every frame."""
    stage = Usd.Stage.Open(Usd.Stage.Open(str(path)).Flatten())
    UsdSkel.BakeSkinning(stage.Traverse())
    return stage


def triangle(name, size, more=""):
    return f"""def Mesh "{name}" {{ int[] faceVertexCounts = [3]; int[] faceVertexIndices = [0, 1, 2]
        point3f[] points = [(0, 0, 0), ({size}, 0, 0), (0, 0.5, {size})]
        {more}
    }}"""


def shift(x):
    return f'\ndouble3 xformOp:translate = ({x}, 0, 0)\nuniform token[] xformOpOrder = ["xformOp:translate"]\n'


MOVING = """double3 xformOp:translate.timeSamples = { 0: (0, 0, 0), 12: (3, 1, 0), }
    float3 xformOp:rotateZXY.timeSamples = { 0: (10, 20, 30), 9.5: (50, -20, 130) }
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateZXY"]"""

# Each layer's text, without its first line. EXT stands for the extension.
LAYERS = {
    "asset": f"""(defaultPrim = "Asset"\ntimeCodesPerSecond = 48)
    class "Kind" {{ over "classy" {{ {shift(1)} }} }}
    class "Base" {{ over "special" {{ {shift(2)} }} }}
    def Xform "Asset" (
        prepend inherits = </Kind>
        prepend specializes = </Base>
        prepend variantSets = ["size", "extra"]
        variants = {{ string size = "small" }}
    ) {{
        def Xform "mover" {{ {MOVING}\n{triangle("rider", 1)} }}
        {triangle("classy", 2)}
        {triangle("special", 3)}
        variantSet "size" = {{
            "small" {{ {triangle("sized", 4)} }}
            "large" (variants = {{ string extra = "hat" }}) {{ {triangle("sized", 5)} }}
        }}
        variantSet "extra" = {{
            "hat" (prepend payload = @./parts/hat.EXT@</Parts/Hat>) {{ }}
        }}
    }}""",
    "parts/hat": f"""def "Parts" (variantSets = "cut"\nvariants = {{ string cut = "tall" }}) {{
        variantSet "cut" = {{ "tall" {{ def Xform "Hat" {{ {triangle("hat", 6)} }} }} }}
    }}""",
    "dressing": f"""(timeCodesPerSecond = 12)
    def Xform "World" {{
        def Xform "late" (prepend references = @asset.EXT@ (offset = 1; scale = 0.5)) {{ {shift(7)} }}
        def Xform "undone" (prepend references = [@asset.EXT@, </World/lone>]) {{ }}
        def Xform "lone" {{ {triangle("lone", 7)} }}
        {triangle("gone", 8)}
    }}""",
    "shot": f"""(subLayers = [@dressing.EXT@ (offset = 3)]\nmetersPerUnit = 0.1\nupAxis = "Z")
    class "Kind" {{ over "classy" {{ {shift(9)} }} }}
    class "Base" {{ over "special" {{ {shift(10)} }} }}
    def Xform "World" {{
        quatd xformOp:orient = (0.8, 0, 0.6, 0)
        float3 xformOp:translate:pivot = (1, 2, 3)
        half3 xformOp:scale = (1, 2, -1)
        float xformOp:rotateY = 25
        uniform token[] xformOpOrder = ["xformOp:translate:pivot", "xformOp:orient", "xformOp:scale", "xformOp:rotateY",
            "!invert!xformOp:translate:pivot"]
        reorder nameChildren = ["lone", "late"]
        over "gone" (active = false) {{ }}
        over "undone" (delete references = </World/lone>) {{ }}
        over "unsaid" {{ {triangle("hidden", 9)} }}
        def Xform "large" (references = @asset.EXT@\nvariants = {{ string size = "large" }}\ninstanceable = true) {{ }}
        def Xform "free" {{ matrix4d xformOp:transform = ((2, 0, 0, 0), (0, 2, 0, 0), (0, 0, 2, 0), (0, 0, 0, 1))
            uniform token[] xformOpOrder = ["!resetXformStack!", "xformOp:transform"]
            {triangle("invisible", 10, 'token visibility = "invisible"')}
            {triangle("proxy", 11, 'uniform token purpose = "proxy"')}
            {triangle("bending", 12, "point3f[] points.timeSamples = { 2: [(0, 0, 0), (1, 0, 0), (0, 1, 0)], 6: [(0, 0, 1), (3, 0, 0), (0, 2, 0)] }")}
        }}
        def PointInstancer "trees" (inactiveIds = [3]) {{ {shift(11)}
            rel prototypes = [<kinds/a>, </World/lone>]
            int[] protoIndices = {[at % 2 for at in range(20)]}
            int64[] invisibleIds = [1]
            point3f[] positions.timeSamples = {{ 0: {[(at, 0, 0) for at in range(20)]}, 8: {[(at, 1, at) for at in range(20)]} }}
            quath[] orientations = {[(0.5, 0.5, -0.5, 0.5)] * 20}
            float3[] scales = {[(1, 1 + at, 1) for at in range(20)]}
            def Scope "kinds" {{ def Xform "a" {{ {shift(12)}\n{triangle("leaf", 13)} }} }}
        }}
    }}""",
}


def write_layers(folder, extension):
    """Has OpenUSD write the layers as text or binary, and gives the root's path."""
    for name, text in LAYERS.items():
        layer = Sdf.Layer.CreateAnonymous(".usda")
        layer.ImportFromString("#usda 1.0\n" + text.replace("EXT", extension).replace(" }", "\n}") + "\n")
        (folder / name).parent.mkdir(exist_ok=True)
        layer.Export(str(folder / f"{name}.{extension}"))
    return folder / f"shot.{extension}"


def screen(camera, point, time):
    """Where a camera puts a point, from 0 to 1 across and down its picture."""
    frustum = UsdGeom.Camera(camera).GetCamera(time).frustum
    x, y, _ = (frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix()).Transform(Gf.Vec3d(*point))
    return np.array([0.5 + x / 2, 0.5 - y / 2])
