"""Builds the procedural against the OpenUSD in `USD_ROOT`, and has Hydra draw and sample it."""

import json
import os
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
from hosting import CENTIMETRES, imported
from PIL import Image
from programs import c_library
from pxr import Sdf, Usd
from test_export import STUDIO_BODY
from test_usd import ROOT, SHARED, Case, Shot, moved, run

USD = Path(os.environ.get("USD_ROOT", ROOT / ".venv/usd")).resolve()


class Procedural(Case):
    @classmethod
    def setUpClass(cls):
        cls.work, cls.build = cls.folder(), c_library("dev").parent / "hydra"
        options = f"-DUSD_ROOT={USD}", f"-DWALLA_LIBRARY={c_library('dev')}", "-DCMAKE_BUILD_TYPE=None"
        run(USD / "bin/cmake", "-S", ROOT / "tests/outside/hydra_probe", "-B", cls.build, *options)
        run(USD / "bin/cmake", "--build", cls.build, "--parallel", os.cpu_count())
        (cls.work / "passing.toml").write_text(CENTIMETRES)
        cls.shot = Shot(cls.work / "passing.toml", cls.work / "out", profile="dev")
        cls.crowd = imported().open(json.loads(cls.shot.walla("sim").output)["cache"])
        cls.variables = f"PXR_PLUGINPATH_NAME={cls.build}/plugin/walla", "HDGP_INCLUDE_DEFAULT_RESOLVER=1"

    def stage(self, name, *options, shot=None):
        (shot or self.shot).walla("export", "-o", self.work / name, *options)
        return self.work / name

    def probed(self, stage, *frames):
        lines, agents = run("env", *self.variables, self.build / "probe", stage, *frames).output.splitlines(), {}
        for mesh in map(json.loads, lines):
            agents.setdefault(mesh["id"], {})[mesh["part"]] = mesh
        return agents

    def level_of(self, agent, meshes):
        count = sum(mesh["faces"] for mesh in meshes.values())
        return [len(self.crowd.mesh(agent, level).triangles) for level in range(5)].index(count)

    def drawn(self, stage, frames, *variables):
        record = [USD / "bin/python", USD / "bin/usdrecord", "--camera", "/World/Camera", "--imageWidth", 480]
        pictures = "--frames", frames, stage, stage.with_suffix(".##.png")
        run("env", *self.variables, *variables, "xvfb-run", "--auto-servernum", *record, *pictures)
        return [np.array(Image.open(stage.with_suffix(f".{own:0>2}.png")), float) for own in frames.split(",")]

    def test_usdrecord_draws_what_it_draws_of_the_usdskel_export(self):
        # A studio's body: subdivided quads, with a UDIM texture that each agent tints.
        run(sys.executable, "-c", STUDIO_BODY, SHARED / "data/characters/townsfolk/man.glb", self.work)
        studio = Shot(self.shot.path, self.work / "studio", profile="dev").changed(
            'cast.folk.bodies=["man.usdc"]',
            'cast.folk.colors={skin=["#40ff40", "#ff4040"], undersuit=["#ffff00", "#4040ff"]}',
        )
        for name, shot, options in ("stock", self.shot, []), ("studio", studio, ["--detail", "0"]):
            small = self.stage(f"{name}.usda", "--procedural", *options, shot=shot)
            nobody = self.work / f"{name}_nobody.usda"
            nobody.write_text(small.read_text().replace('"Crowd" (', '"Crowd" (\nactive = false'))
            baked = self.stage(f"{name}_skel.usdc", "--copy-bodies", *options, shot=shot)
            wanted, empty = self.drawn(baked, "10,40"), self.drawn(nobody, "10")[0]
            for uses_scene_index in "1", "0":
                seen = self.drawn(small, "10,40", f"USDIMAGINGGL_ENGINE_ENABLE_SCENE_INDEX={uses_scene_index}")
                for ours, theirs in zip(seen, wanted, strict=True):
                    crowd, wrong = ((np.abs(it - theirs).max(2) > 24).sum() for it in (empty, ours))
                    self.assertTrue(crowd > 3000 and wrong < 0.1 * crowd, (name, uses_scene_index, wrong, crowd))

    def test_a_renderer_gets_the_shutter_the_primvars_and_detail_by_distance(self):
        stage = self.stage("small.usda", "--procedural")
        self.assertLess(stage.stat().st_size, 2000)
        agents = self.probed(stage, 3, 30)
        self.assertEqual(sorted(agents), sorted(self.crowd.agents))
        levels = {agent: self.level_of(agent, meshes) for agent, meshes in agents.items()}
        self.assertLess(levels["near_0"], levels["far_0"])
        meshes, level = agents["near_0"], levels["near_0"]
        for offset in "-0.25", "0", "0.25":
            wanted = moved(self.crowd.deform("near_0", 30 + float(offset), level).points, self.crowd.shot_from_world.T)
            for name, share in self.crowd.mesh("near_0", level).parts:
                seen = np.reshape(meshes[name]["samples"][offset], (-1, 3))
                np.testing.assert_allclose(seen, wanted[share][: len(seen)], atol=0.01)
        for mesh in meshes.values():
            self.assertEqual(mesh["material"], "material")
            self.assertLessEqual({"age", "agent:random", "color:top", "look:body"}, set(mesh["primvars"].split()))

    def test_lighting_overrides_detail_place_and_time_in_a_layer_of_its_own(self):
        stage = Usd.Stage.CreateNew(str(self.work / "lighting.usda"))
        own = stage.DefinePrim("/Shot/Extras", "Xform")
        own.GetReferences().AddReference(str(self.stage("small.usdc", "--procedural")), Sdf.LayerOffset(100))
        own.CreateAttribute("xformOp:translate", Sdf.ValueTypeNames.Double3).Set((500, 0, 0))
        own.CreateAttribute("xformOpOrder", Sdf.ValueTypeNames.TokenArray).Set(["xformOp:translate"])
        crowd = own.GetChild("Crowd")
        crowd.GetAttribute("primvars:walla:level").Set(3)
        crowd.GetAttribute("primvars:walla:agents").Set(["far", "near_1"])
        crowd.CreateAttribute("primvars:wetness", Sdf.ValueTypeNames.Float).Set(0.5)
        stage.Save()
        agents = self.probed(self.work / "lighting.usda", 130)
        self.assertEqual([self.level_of(*agent) for agent in agents.items()], [3] * 7)
        name, share = self.crowd.mesh("near_1", 3).parts[0]
        wanted = moved(self.crowd.deform("near_1", 30, 3).points[share], self.crowd.shot_from_world.T) + [500, 0, 0]
        np.testing.assert_allclose(agents["near_1"][name]["samples"]["0"][:100], wanted[:100], atol=0.01)
        self.assertEqual(agents["near_1"][name]["material"], "material")
        self.assertIn("wetness", agents["near_1"][name]["primvars"])

    def test_agents_out_of_view_are_culled_and_a_missing_cache_is_named(self):
        aside = self.shot.changed("camera.position=[0, 2000, 150]", "camera.look_at=[0, 5000, 100]")
        stage = self.stage("culled.usda", "--procedural", "--cull", "2m", shot=aside)
        self.assertEqual(sorted(self.probed(stage, 5)), [f"far_{index}" for index in range(6)])
        stage.write_text(stage.read_text().replace("passing.walla", "gone.walla"))
        command = ["env", *self.variables, self.build / "probe", stage, "5"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        self.assertRegex(done.stderr, r"(?s)/World/Crowd has no crowd.*gone\.walla")


if __name__ == "__main__":
    unittest.main()
