"""Checks with OpenUSD that exports bind to a studio's assets, and that the smaller forms keep their word."""

import json
import sys
import unittest

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdShade, UsdSkel
from scipy.spatial import cKDTree
from test_usd import SHARED, Case, Shot, deformed, in_blender, moved, roots, run, skinned

# A townsman as a studio would have him: quads, two UV sets, a UDIM texture and a subdivision surface.
STUDIO_BODY = """
import bpy, sys
source, folder = sys.argv[1:]
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.gltf(filepath=source, merge_vertices=True, disable_bone_shape=True)
body = bpy.context.view_layer.objects.active = bpy.data.objects["body"]
bpy.ops.object.mode_set(mode="EDIT")
bpy.ops.mesh.select_all(action="SELECT")
bpy.ops.mesh.tris_convert_to_quads(uvs=True, materials=True)
bpy.ops.object.mode_set(mode="OBJECT")
body.data.uv_layers.new(name="grime")
for face in body.data.polygons:
    for corner in face.loop_indices if face.center.x < 0 else ():
        body.data.uv_layers[0].uv[corner].vector.x += 1
node = next(node for node in body.data.materials[0].node_tree.nodes if node.type == "TEX_IMAGE")
node.image.pixels[0]
for tile in 1001, 1002:
    node.image.save(filepath=f"{folder}/skin.{tile}.png")
node.image = bpy.data.images.load(f"{folder}/skin.1001.png")
node.image.source, node.image.filepath = "TILED", f"{folder}/skin.<UDIM>.png"
node.image.reload()
body.modifiers.new("smooth", "SUBSURF")
bpy.ops.wm.usd_export(filepath=f"{folder}/man.usdc", export_subdivision="BEST_MATCH")
"""

WALKERS = """
frames = [1, 12]
{space}
[cast.folk]
bodies = ["{body}"]
clips = ["{shared}/data/mocap/cmu/locomotion/16_15.bvh"]
[[group]]
name = "a"
count = 3
cue = [{{ go_to = [3000, 0, 0], face = "smile" }}]
"""


def world(prim, frame=0):
    return UsdGeom.XformCache(frame).GetLocalToWorldTransform(prim)


def uv_sets(mesh):
    found = UsdGeom.PrimvarsAPI(mesh).GetPrimvarsWithAuthoredValues()
    return {it.GetPrimvarName(): it for it in found if it.GetTypeName() == Sdf.ValueTypeNames.TexCoord2fArray}


def color_file(prim):
    material, _ = UsdShade.MaterialBindingAPI(prim).ComputeBoundMaterial()
    (source,) = material.ComputeSurfaceSource()[0].GetInput("diffuseColor").GetValueProducingAttributes()
    return UsdShade.Shader(source.GetPrim()).GetInput("file").Get().path


class Binding(Case):
    @classmethod
    def setUpClass(cls):
        cls.work = cls.folder()
        run(sys.executable, "-c", STUDIO_BODY, SHARED / "data/characters/townsfolk/man.glb", cls.work)
        cls.source = Usd.Stage.Open(str(cls.work / "man.usdc"))

    def shot(self, name, text):
        (self.work / f"{name}.toml").write_text(text)
        return Shot(self.work / f"{name}.toml", self.work / "out", profile="dev")

    def walkers(self, name, body="man.usdc", space=""):
        shot = self.shot(name, WALKERS.format(shared=SHARED, body=body, space=space))
        return shot, json.loads(shot.walla("sim").output)["cache"]

    def body_of(self, prim):
        meshes = [UsdGeom.Mesh(each) for each in Usd.PrimRange(prim) if each.IsA(UsdGeom.Mesh)]
        return max(meshes, key=lambda mesh: len(mesh.GetPointsAttr().Get()))

    def assert_same_surface(self, ours, theirs):
        for name in "faceVertexCounts", "faceVertexIndices", "subdivisionScheme", "creaseIndices", "orientation":
            self.assertEqual(*(mesh.GetPrim().GetAttribute(name).Get() for mesh in (ours, theirs)), name)
        self.assertEqual(uv_sets(ours).keys(), uv_sets(theirs).keys())
        for name, uvs in uv_sets(theirs).items():
            self.assertEqual(uv_sets(ours)[name].GetInterpolation(), uvs.GetInterpolation())
            self.assertEqual(uv_sets(ours)[name].ComputeFlattened(), uvs.ComputeFlattened())

    def assert_deforms(self, stage, cache, frame):
        """In any order of meshes, and through the skeleton's own transform."""
        within = 1e-4 / UsdGeom.GetStageMetersPerUnit(stage)
        for agent in deformed(cache, frame):
            root = roots(stage)[agent["name"]]
            (skeleton,) = (prim for prim in Usd.PrimRange(root) if prim.IsA(UsdSkel.Skeleton))
            parts = sorted((moved(points, world(skeleton, frame)) for points in skinned(root, frame)), key=len)
            for points, wanted in zip(parts, sorted(agent["parts"], key=len), strict=True):
                self.assertLess(np.linalg.norm(points - wanted, axis=1).max(), within)

    def test_a_copied_body_keeps_its_quads_its_uv_sets_and_its_udims(self):
        shot, cache = self.walkers("copied")
        stage, theirs = self.exported(shot, "copied.usdc", "--copy-bodies"), self.body_of(self.source.GetPseudoRoot())
        ours = self.body_of(roots(stage)["a_1"])
        self.assertGreater(np.mean(np.array(theirs.GetFaceVertexCountsAttr().Get()) == 4), 0.8)
        self.assertEqual((theirs.GetSubdivisionSchemeAttr().Get(), len(uv_sets(theirs))), ("catmullClark", 2))
        self.assert_same_surface(ours, theirs)
        name = color_file(UsdShade.MaterialBindingAPI(ours).GetMaterialBindSubsets()[0])
        for tile in "1001", "1002":
            copy = shot.work / name.replace("<UDIM>", tile)
            self.assertEqual(copy.read_bytes(), (self.work / f"skin.{tile}.png").read_bytes())
        self.assert_valid(stage)
        self.assert_deforms(stage, cache, 7)

    def test_a_usd_body_is_referenced_and_gains_only_animation(self):
        for name, space in ("metres", ""), ("centimetres", 'units = "cm"\nup = "z"'):
            shot, cache = self.walkers(name, space=space)
            stage = self.exported(shot, f"{name}.usda")
            text = (shot.work / f"{name}.usda").read_text()
            self.assertIn("@../man.usdc@", text)
            self.assertNotIn("faceVertexIndices", text)
            ours, theirs = self.body_of(roots(stage)["a_1"]), self.body_of(self.source.GetPseudoRoot())
            self.assertEqual(str(ours.GetPath()), str(theirs.GetPath()).replace("/root", "/World/Crowd/a_1"))
            self.assertIn("<UDIM>", color_file(UsdShade.MaterialBindingAPI(ours).GetMaterialBindSubsets()[0]))
            self.assertEqual((len(roots(stage)), stage.GetCompositionErrors()), (3, []))
            for frame in 1, 9:
                self.assert_deforms(stage, cache, frame)

    def test_a_referenced_body_keeps_its_variant_and_takes_garments(self):
        stage = Usd.Stage.CreateNew(str(self.work / "a@b.usda"))
        UsdGeom.SetStageUpAxis(stage, "Z")
        UsdGeom.SetStageMetersPerUnit(stage, 1)
        stage.SetDefaultPrim(root := stage.DefinePrim("/extra"))
        choices = root.GetVariantSets().AddVariantSet("who")
        for choice in "man", "nobody":
            choices.AddVariant(choice)
        choices.SetVariantSelection("man")
        with choices.GetVariantEditContext():
            root.GetReferences().AddReference("./man.usdc")
        choices.SetVariantSelection("nobody")
        stage.Save()
        shot, _ = self.walkers("variant", "a@b.usda{who=man}")
        shot = shot.changed(f"cast.folk.slots.top=['{SHARED}/data/characters/townsfolk/wardrobe.glb#top_shirt']")
        cache = json.loads(shot.walla("sim").output)["cache"]
        for name in "variant.usda", "variant.usdc":
            stage = self.exported(shot, name)
            self.assertEqual(roots(stage)["a_0"].GetVariantSets().GetVariantSelection("who"), "man")
            self.assertGreater(len(self.body_of(roots(stage)["a_0"]).GetHoleIndicesAttr().Get()), 100)
            self.assert_deforms(stage, cache, 5)

    def test_a_set_in_centimetres_with_z_up_is_overlaid(self):
        source = Usd.Stage.CreateNew(str(self.work / "set.usda"))
        UsdGeom.SetStageUpAxis(source, "Z")
        UsdGeom.SetStageMetersPerUnit(source, 0.01)
        floor = UsdGeom.Mesh.Define(source, "/Stage/floor")
        floor.CreatePointsAttr([(x, y, 0) for y in (-900, 900) for x in (1300, 0, -700)])
        floor.CreateFaceVertexCountsAttr([4, 4])
        floor.CreateFaceVertexIndicesAttr([2, 1, 4, 5, 1, 0, 3, 4])
        floor.CreateSubdivisionSchemeAttr("none")
        uvs = UsdGeom.PrimvarsAPI(floor).CreatePrimvar("map1", Sdf.ValueTypeNames.TexCoord2fArray, "faceVarying")
        uvs.Set([(tile + u, v) for tile in (0, 1) for u, v in ((0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9))])
        floor.AddTranslateOp().Set((12345.6, -789.1, 250))
        floor.AddRotateZOp().Set(30)
        source.Save()
        text = WALKERS.format(shared=SHARED, body="man.usdc", space='units = "cm"\nup = "z"\nset.mesh = "set.usda"')
        place = "place = { disc = [12345, -789, 250], radius = 300 }\ncue = [{ idle = true }]"
        stage = self.exported(self.shot("overlay", text[: text.index("cue =")] + place), "overlay.usdc")
        self.assertEqual((UsdGeom.GetStageUpAxis(stage), UsdGeom.GetStageMetersPerUnit(stage)), ("Z", 0.01))
        ours = self.body_of(stage.GetPrimAtPath("/World/Set"))
        self.assert_same_surface(ours, floor)
        points = [moved(mesh.GetPointsAttr().Get(), world(mesh.GetPrim())) for mesh in (ours, floor)]
        # That is one step of a 32-bit float at 139 m.
        np.testing.assert_allclose(*points, atol=1e-3, rtol=0)
        for root in roots(stage).values():
            self.assertAlmostEqual(world(root, 5).ExtractTranslation()[2], 250, delta=0.1)


STANDS = """
frames = [1, 60]
[cast.fans]
bodies = ["stock:people#ben"]
clips = ["stock:clips"]
[[group]]
name = "still"
count = 80
place = { box = [[-40, 0, -30], [40, 0, -8]] }
cue = [{ play = "clap", loop = true, rate = [0.9, 1.1] }]
[[group]]
name = "going"
count = 120
place = { box = [[-40, 0, -90], [0, 0, -32]] }
cue = [{ go_to = [60, 0, -60], within = 20 }]
[camera]
position = [0, 2, 0]
look_at = [0, 1, -40]
focal_length = 50
[render]
size = [960, 540]
"""


class Smaller(Case):
    @classmethod
    def setUpClass(cls):
        work = cls.folder()
        (work / "stands.toml").write_text(STANDS)
        cls.shot = Shot(work / "stands.toml", work, profile="dev")
        cls.cache = json.loads(cls.shot.walla("sim").output)["cache"]

    def pixels(self, stage, frame, points):
        frustum = UsdGeom.Camera(stage.GetPrimAtPath("/World/Camera")).GetCamera(frame).frustum
        clip = np.c_[points, np.ones(len(points))] @ (frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix())
        return clip[:, :2] / clip[:, 3:] * [480, 270]

    def test_shared_motion_is_within_its_tolerance_and_smaller(self):
        sizes = {}
        for tolerance in "0", "40mm":
            self.exported(self.shot, f"{tolerance}.usdc", "--tolerance", tolerance, "--detail", "4")
            sizes[tolerance] = (self.shot.work / f"{tolerance}.usdc").stat().st_size
        self.assertLess(sizes["40mm"], 0.6 * sizes["0"])
        for name in "shared.usdc", "shared.usda":
            some = ["--agents", "still"] if name.endswith("a") else []
            stage = self.exported(self.shot, name, "--tolerance", "40mm", *some)
            animations = [prim.GetChild("Animation").GetPrimStack()[0] for prim in roots(stage).values()]
            offsets = {spec.referenceList.prependedItems[0].layerOffset.offset for spec in animations}
            self.assertGreater(len(offsets), 40)
        stage = Usd.Stage.Open(str(self.shot.work / "shared.usdc"))
        for frame in 1, 23, 60:
            self.assert_skins_as_deform(stage, self.cache, frame, 25, 0.04)

    def test_blender_plays_shared_motion_as_openusd_does(self):
        agents = ",".join(f"{group}_{index}" for group in ("still", "going") for index in range(12))
        stage = self.exported(self.shot, "few.usdc", "--tolerance", "40mm", "--detail", "3", "--agents", agents)
        seen = [mesh["points"] for mesh in in_blender(self.shot.work / "few.usdc", 31)["meshes"]]
        tree = cKDTree(np.concatenate(seen)[:, [0, 2, 1]] * [1, 1, -1])
        for name, root in roots(stage).items():
            # Blender holds samples as it reads them, so rounding in a scaled time can give it the one before.
            poses = (moved(np.concatenate(skinned(root, 31 - late)), world(root, 31)) for late in np.arange(12) / 20)
            self.assertLess(min(tree.query(points)[0].max() for points in poses), 0.005, name)

    def test_detail_falls_with_distance_and_culling_keeps_all_that_is_seen(self):
        stage = self.exported(self.shot, "seen.usda", "--detail", "camera", "--cull", "1m", "--frames", "30")
        self.assert_valid(stage)
        kept, sizes = roots(stage), []
        for agent in deformed(self.cache, 30, 200):
            whole = np.concatenate(agent["parts"])
            if agent["name"] in kept:
                root = kept[agent["name"]]
                points = moved(np.concatenate(skinned(root, 30)), world(root, 30))
                self.assertLess(cKDTree(whole).query(points)[0].max(), 1e-4)
                sizes.append((-whole[:, 2].mean(), len(points)))
            else:
                self.assertGreater(np.abs(self.pixels(stage, 30, whole)[:, 0]).min(), 480)
        self.assertTrue(40 < len(kept) < 160, len(kept))
        self.assertGreater(min(sizes)[1], 2 * max(sizes)[1])

    def test_the_far_crowd_shares_prototypes_and_stays_in_place(self):
        stage = self.exported(self.shot, "far.usdc", "--instance-below", "60px", "--detail", "camera")
        self.assert_valid(stage)
        (far,) = (UsdGeom.PointInstancer(prim) for prim in stage.GetPrimAtPath("/World/Far").GetChildren())
        names, prototypes = list(far.GetPrim().GetAttribute("primvars:agent:id").Get()), far.GetPrototypesRel()
        prototypes = [UsdGeom.Mesh(stage.GetPrimAtPath(path)) for path in prototypes.GetTargets()]
        self.assertEqual(len(names) + len(roots(stage)), 200)
        self.assertTrue(len(names) > 80 and len(prototypes) < 0.4 * 60 * len(names), (len(names), len(prototypes)))
        self.assertEqual(len(far.GetPrim().GetAttribute("primvars:color:skin").Get()), len(names))
        places, chosen = far.ComputeInstanceTransformsAtTime(41, 41), far.GetProtoIndicesAttr().Get(41)
        misses = []
        for agent in (agent for agent in deformed(self.cache, 41, 50) if agent["name"] in names):
            at = names.index(agent["name"])
            points = self.pixels(stage, 41, moved(prototypes[chosen[at]].GetPointsAttr().Get(), places[at]))
            misses.extend(cKDTree(self.pixels(stage, 41, np.concatenate(agent["parts"]))).query(points)[0])
        # A stand-in's coat or hat is not the agent's own.
        self.assertLess(np.quantile(misses, 0.95), 1)


if __name__ == "__main__":
    unittest.main()
