"""Checks exports with OpenUSD and Blender. Needs usd-core, numpy, bpy and, for the real shot, ../shared."""

import json
import pickle
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdShade, UsdSkel, UsdValidation, Vt
from scipy.spatial import cKDTree

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import ROOT, Shot, built, run

SHARED = ROOT.parent / "shared"
BLENDER_FROM_Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])

# Blender carries its own OpenUSD, so it gets a process of its own.
IN_BLENDER = """
import bpy, numpy, pickle, sys
path, out, *frames = sys.argv[1:]
bpy.ops.wm.read_factory_settings(use_empty=True)
if path.endswith((".glb", ".gltf")):
    # The importer calls operators for each armature, and each would bring the whole scene up to date twice.
    bpy.ops._BPyOpsSubModOp._view_layer_update = staticmethod(lambda _: None)
    bpy.ops.import_scene.gltf(filepath=path, disable_bone_shape=True)
elif path.endswith(".fbx"):
    bpy.ops.import_scene.fbx(filepath=path, anim_offset=0)
else:
    bpy.ops.wm.usd_import(filepath=path)
things, meshes = [thing for thing in bpy.data.objects if thing.type == "MESH"], []
for thing in things:
    colors = thing.data.attributes.get("displayColor")
    nodes = [node for material in thing.data.materials if material for node in material.node_tree.nodes]
    meshes.append({
        "agent": thing.parent and thing.parent.name,
        "frames": [],
        "color": colors and list(colors.data[0].color)[:3],
        "images": [node.image.size[0] for node in nodes if node.type == "TEX_IMAGE"],
        "reads": [node.attribute_name for node in nodes if node.type == "ATTRIBUTE"],
    })
for frame in frames:
    bpy.context.scene.frame_set(int(frame))
    graph = bpy.context.evaluated_depsgraph_get()
    for thing, mesh in zip(things, meshes):
        posed = thing.evaluated_get(graph)
        points, world = numpy.empty((len(posed.data.vertices), 3), "f4"), numpy.array(posed.matrix_world)
        posed.data.vertices.foreach_get("co", points.ravel())
        mesh["points"] = points @ world[:3, :3].T + world[:3, 3]
        mesh["frames"].append(mesh["points"])
view = {}
for camera in (thing for thing in bpy.data.objects if thing.type == "CAMERA"):
    view = {"lens": camera.data.lens, "film": camera.data.sensor_width, "from": list(camera.matrix_world.translation)}
pickle.dump({"meshes": meshes} | view, open(out, "wb"))
"""


def reference(*arguments):
    return run(built("usd_reference", "dev"), *arguments).output


def in_blender(path, *frames):
    """Each mesh has its points on each of the `frames`, and its `points` on the last."""
    run(sys.executable, "-c", IN_BLENDER, path, path.with_name("seen"), *frames)
    return pickle.loads(path.with_name("seen").read_bytes())


def deformed(cache, frame, agents=99):
    """What `deform` gives for a spread of agents: the points of their `parts`, which have `names`."""
    with tempfile.NamedTemporaryFile() as file:
        found = json.loads(reference("deform", cache, frame, agents, file.name))
        points, end = np.fromfile(file.name).reshape(-1, 3), 0
    for agent in found:
        agent["names"] = [name for name, _ in agent["parts"]]
        agent["parts"] = [points[end : (end := end + count)] for _, count in agent["parts"]]
    return found


def roots(stage):
    return {prim.GetDisplayName() or prim.GetName(): prim for prim in stage.Traverse() if prim.IsA(UsdSkel.Root)}


def moved(points, matrix):
    return np.array(points) @ np.array(matrix)[:3, :3] + np.array(matrix)[3, :3]


def skinned(root, frame):
    """Each mesh's points in the skeleton's space, with blend shapes, as OpenUSD computes them."""
    cache, parts = UsdSkel.Cache(), []
    cache.Populate(UsdSkel.Root(root), Usd.PrimDefaultPredicate)
    (binding,) = cache.ComputeSkelBindings(UsdSkel.Root(root), Usd.PrimDefaultPredicate)
    skeleton = cache.GetSkelQuery(binding.GetSkeleton())
    weights = skeleton.GetAnimQuery().ComputeBlendShapeWeights(frame)
    for mesh in binding.GetSkinningTargets():
        points = Vt.Vec3fArray(UsdGeom.Mesh(mesh.GetPrim()).GetPointsAttr().Get())
        if mesh.HasBlendShapes() and weights:
            shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(mesh.GetPrim()))
            mixed = shapes.ComputeSubShapeWeights(mesh.GetBlendShapeMapper().Remap(weights))
            offsets = shapes.ComputeBlendShapePointIndices(), shapes.ComputeSubShapePointOffsets()
            assert shapes.ComputeDeformedPoints(*mixed, *offsets, points)
        assert mesh.ComputeSkinnedPoints(skeleton.ComputeSkinningTransforms(frame), points, frame)
        parts.append(np.array(points))
    return parts


class Case(unittest.TestCase):
    @classmethod
    def folder(cls):
        return Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    def assert_valid(self, stage):
        context = UsdValidation.ValidationContext(UsdValidation.ValidationRegistry().GetOrLoadAllValidators())
        faults = context.Validate(stage)
        self.assertEqual([fault.GetErrorAsString() for fault in faults], [])

    def exported(self, shot, name, *options):
        shot.walla("export", "-o", shot.work / name, *options)
        return Usd.Stage.Open(str(shot.work / name))

    def assert_blender_has(self, seen, at, agents, blender_from_stage=BLENDER_FROM_Y_UP):
        """Every part of every agent is in what Blender saw on its frame number `at`, within a millimetre."""
        meshes = [mesh["frames"][at] for mesh in seen["meshes"]]
        tree = cKDTree([points.mean(0) for points in meshes])
        for agent in agents:
            for part in agent["parts"]:
                wanted = part @ blender_from_stage
                points = meshes[tree.query(wanted.mean(0))[1]]
                self.assertEqual(len(points), len(wanted), agent["name"])
                self.assertLess(np.linalg.norm(points - wanted, axis=1).max(), 1e-3, agent["name"])

    def assert_skins_as_deform(self, stage, cache, frame, count=99, metres=1e-4):
        agents, within = roots(stage), metres / UsdGeom.GetStageMetersPerUnit(stage)
        for agent in deformed(cache, frame, count):
            root = agents[agent["name"]]
            self.assertEqual(UsdGeom.Imageable(root).ComputeVisibility(frame) != "invisible", agent["present"])
            if agent["present"]:
                world = UsdGeom.XformCache(frame).GetLocalToWorldTransform(root)
                low, high = np.array(UsdGeom.Boundable(root).GetExtentAttr().Get(frame))
                for points, wanted in zip(skinned(root, frame), agent["parts"], strict=True):
                    self.assertLess(np.linalg.norm(moved(points, world) - wanted, axis=1).max(), within)
                    self.assertTrue(((points > low - within) & (points < high + within)).all())


class AwkwardCrowd(Case):
    @classmethod
    def setUpClass(cls):
        cls.metres, cls.centimetres = cls.folder(), cls.folder()
        reference("awkward", cls.metres, 1, "Y")
        reference("awkward", cls.centimetres, 0.01, "Z")

    def stages(self):
        for folder in self.metres, self.centimetres:
            for name in "crowd.usda", "crowd.usdc":
                yield folder, Usd.Stage.Open(str(folder / name))

    def test_the_validators_find_nothing(self):
        for _, stage in self.stages():
            self.assert_valid(stage)

    def test_text_and_binary_hold_the_same_layer(self):
        text, binary = (Sdf.Layer.FindOrOpen(str(self.centimetres / name)) for name in ("crowd.usda", "crowd.usdc"))
        self.assertEqual(text.ExportToString(), binary.ExportToString())

    def test_openusd_skins_as_deform_does(self):
        for folder, stage in self.stages():
            for frame in 100, 103, 104, 107, 111:
                self.assert_skins_as_deform(stage, folder / "crowd.walla", frame)

    def test_an_agent_on_the_spot_deforms_within_the_shutter(self):
        stage = Usd.Stage.Open(str(self.metres / "crowd.usdc"))
        before, now, after = (skinned(roots(stage)["east-side_0"], frame)[0] for frame in (100.75, 101, 101.25))
        self.assertGreater(min(np.abs(now - before).max(), np.abs(after - now).max()), 0.005)

    def test_each_agents_colours_reach_its_shaders(self):
        stage = Usd.Stage.Open(str(self.metres / "crowd.usdc"))
        for agent in deformed(self.metres / "crowd.walla", 105):
            mesh = roots(stage)[agent["name"]].GetChild("Skeleton_2")
            subsets = UsdShade.MaterialBindingAPI(mesh).GetMaterialBindSubsets()
            for subset, wanted in zip(subsets, agent["colors"], strict=True):
                material, _ = UsdShade.MaterialBindingAPI(subset).ComputeBoundMaterial()
                (source,) = material.ComputeSurfaceSource()[0].GetInput("diffuseColor").GetValueProducingAttributes()
                node = UsdShade.Shader(source.GetPrim())
                if node.GetShaderId() == "UsdUVTexture":
                    self.assertTrue(Path(node.GetInput("file").Get().resolvedPath).is_file())
                    color = list(node.GetInput("scale").Get())[:3]
                elif node.GetShaderId() == "UsdPrimvarReader_float3":
                    primvar = UsdGeom.PrimvarsAPI(mesh).GetPrimvar(node.GetInput("varname").Get())
                    color = primvar.ComputeFlattened()[subset.GetIndicesAttr().Get()[0]]
                else:
                    color = source.Get()
                np.testing.assert_allclose(color, wanted, atol=1e-6)

    def test_the_set_camera_and_sun_are_in_the_shots_space(self):
        stage = Usd.Stage.Open(str(self.centimetres / "crowd.usdc"))
        self.assertEqual((UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)), ("Z", 0.01))
        extent = stage.GetPrimAtPath("/World/Set/a_post").GetAttribute("extent").Get()
        np.testing.assert_allclose(extent, [[550, -40, 0], [590, 0, 180]], atol=1e-3)
        view = UsdGeom.Camera(stage.GetPrimAtPath("/World/Camera")).GetCamera(101)
        np.testing.assert_allclose(view.frustum.position, [100, -1400, 200], atol=1e-3)
        np.testing.assert_allclose(view.frustum.ComputeViewMatrix().Transform((0, 0, 100))[:2], 0, atol=1e-3)
        np.testing.assert_allclose(
            [view.focalLength, view.horizontalAperture, view.aspectRatio], [28, 36, 16 / 9], 1e-5
        )
        sun = UsdGeom.XformCache().GetLocalToWorldTransform(stage.GetPrimAtPath("/World/Sun"))
        np.testing.assert_allclose(sun.TransformDir((0, 0, 1)), [0.542, -0.542, 0.642], atol=1e-3)

    def test_blender_imports_it_animated_and_coloured(self):
        for folder, blender_from_stage in (
            (self.metres, BLENDER_FROM_Y_UP),
            (self.centimetres, np.eye(3) / 100),
        ):
            seen = in_blender(folder / "crowd.usdc", 105)
            self.assertEqual(len(seen["meshes"]), 5 * 3 + 1)
            self.assertAlmostEqual(seen["film"], 36, 3)
            for agent in deformed(folder / "crowd.walla", 105):
                for part in agent["parts"]:
                    wanted = np.array(part) @ blender_from_stage
                    alike = [mesh for mesh in seen["meshes"] if len(mesh["points"]) == len(part)]
                    mesh = min(alike, key=lambda mesh, wanted=wanted: np.abs(mesh["points"] - wanted).max())
                    np.testing.assert_allclose(mesh["points"], wanted, atol=1e-3)
                    np.testing.assert_allclose(mesh["color"], agent["colors"][0], atol=0.01)
                    self.assertIn("displayColor", mesh["reads"])


class Plaza(Case):
    """Real bodies and real capture."""

    @classmethod
    def setUpClass(cls):
        cls.shot = Shot(SHARED / "shots/plaza.toml", cls.folder(), profile="dev")

    def assert_exports(self, shot, name):
        """All of the shot as binary, and a few of its frames as text."""
        cache = json.loads(shot.walla("sim").output)["cache"]
        binary = self.exported(shot, f"{name}.usdc")
        text = self.exported(shot, f"{name}.usda", "--frames", "1130-1131")
        for stage, frames in (binary, (1001, 1130, 1240)), (text, (1131,)):
            self.assertEqual(len(roots(stage)), 300)
            self.assert_valid(stage)
            for frame in frames:
                self.assert_skins_as_deform(stage, cache, frame, 20)

    def test_the_townsfolk_are_valid_and_skin_as_deform_does(self):
        self.assert_exports(self.shot, "townsfolk")

    def test_so_do_other_bodies(self):
        for body in "mesh2motion/human-female.glb", "quaternius_men/Suit.glb":
            with self.subTest(body):
                path = SHARED / "data/characters" / body
                self.assert_exports(self.shot.changed(f"cast.folk.bodies=['{path}']"), path.stem)

    def test_blender_has_every_agent_where_deform_does(self):
        cache, frames = json.loads(self.shot.walla("sim").output)["cache"], (1120, 1125)
        self.exported(self.shot, "all.usdc", "--frames", "1120-1125")
        seen = in_blender(self.shot.work / "all.usdc", *frames)
        for at, frame in enumerate(frames):
            agents = deformed(cache, frame, 300)
            self.assertEqual(len(agents), 300)
            self.assert_blender_has(seen, at, agents)

    def test_blender_imports_the_set_the_camera_and_the_textures(self):
        self.exported(self.shot, "few.usdc", "--agents", "east_0,north_1,bystanders_2", "--frames", "1239-1240")
        seen = in_blender(self.shot.work / "few.usdc", 1240)
        np.testing.assert_allclose([seen["lens"], seen["film"], *seen["from"]], [28, 36, 18, 2, 2.6], atol=1e-3)
        lines = (SHARED / "data/sets/plaza.obj").read_text().splitlines()
        wanted = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], float) @ BLENDER_FROM_Y_UP
        points = np.concatenate([mesh["points"] for mesh in seen["meshes"] if mesh["agent"].startswith("Set")])
        self.assertLess(cKDTree(points).query(wanted)[0].max(), 1e-4)
        textured = [mesh for mesh in seen["meshes"] if mesh["images"]]
        self.assertEqual(len(textured), 3)
        self.assertTrue(all(width > 0 for mesh in textured for width in mesh["images"]))


if __name__ == "__main__":
    unittest.main()
