"""Passes, deep samples, mattes and two eyes, as OpenEXR reads them and as geometry has them. Needs OpenEXR and bpy."""

import importlib.util
import json
import os
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image
from scipy import ndimage

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from finals import RAW, Exr, rendered, write_boxes
from programs import Shot, written
from rendering import error

WIDTH, HEIGHT, FRAME = 160, 90, 4
# In pixels, for the default lens and film.
FOCAL = WIDTH * 35 / 36
PASSES = 'render.passes=["Z","N","P","albedo","motion","ao","lights","cryptomatte","deep"]'
PAINT, PAINT_COLOR = 'Zoë "la" 群', [0.6, 0.2, 0.1]
EYE, AIM, PACE = np.array([1.5, 2.2, 6]), np.array([0, 1, 0]), np.array([0.2, 0.05, 0])
PEOPLE = """
cast.folk = { bodies = ["stock:people"], clips = ["stock:clips"] }
group = [
    { name = "west", place = { box = [[-2, 0, 1], [-2, 0, 1]] }, height = 1.8 },
    { name = "east", place = { box = [[2.4, 0, 1], [2.4, 0, 1]] }, height = 1.8 },
]
"""
VIEWS = {"left": "Z", "right": "right.Z"}
MATTES = ["CryptoAgent", "CryptoGroup", "CryptoMaterial"]


def murmur3(data):
    """MurmurHash3 of 32 bits, with the seed 0."""

    def turned(word, bits):
        word %= 2**32
        return (word << bits | word >> 32 - bits) % 2**32

    state = 0
    for at in range(0, len(data), 4):
        state ^= turned(int.from_bytes(data[at : at + 4], "little") * 0xCC9E2D51, 15) * 0x1B873593 % 2**32
        if at + 4 <= len(data):
            state = (turned(state, 13) * 5 + 0xE6546B64) % 2**32
    state ^= len(data)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        state = (state ^ state >> shift) * factor % 2**32
    return state


def matte_id(name):
    bits = murmur3(name.encode())
    return bits ^ 1 << 23 if bits >> 23 & 255 in (0, 255) else bits


def picture(frame):
    with Image.open(frame.path.with_suffix(".png")) as image:
        return np.asarray(image)


def inside(mask):
    return ndimage.binary_erosion(mask, iterations=2)


def projected(points, eye=EYE):
    """Pixels from the picture's middle to the right and up, and depths, for a camera that is turned as at EYE."""
    ahead = (AIM - EYE) / np.linalg.norm(AIM - EYE)
    right = np.cross(ahead, [0, 1, 0]) / np.hypot(ahead[0], ahead[2])
    seen = (points - eye) @ np.transpose([right, np.cross(right, ahead), ahead])
    return FOCAL * seen[..., :2] / seen[..., 2:], seen[..., 2]


def middles(frame):
    """Of each pixel in the data window, in the same terms."""
    (left, top), (right, bottom) = frame.header["dataWindow"]
    down, across = np.mgrid[top : bottom + 1, left : right + 1] + 0.5
    return np.stack([across - WIDTH / 2, HEIGHT / 2 - down], 2)


def to_xyz(chromaticities):
    """The matrix from some primaries, and their white."""
    x, y = np.reshape(chromaticities, (4, 2)).T
    colors = np.array([x, y, 1 - x - y]) / y
    return colors[:, :3] * np.linalg.solve(colors[:, :3], colors[:, 3]), colors[:, 3]


class Rendering(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(mock.patch.dict(os.environ))
        os.environ.pop("WALLA_OIDN", None)

    def shot(self, text, name="shot"):
        shot = written(Shot(self.folder, self.folder, profile="dev"), name, f"frames = [1, 7]\n{text}")
        return shot.changed(f"render.size={[WIDTH, HEIGHT]}", 'render.denoiser="walla"')

    def frame(self, shot, *overrides):
        return rendered(shot.changed(*overrides), FRAME)[1][0]


class PassesTest(Rendering):
    def card(self, more="", axes=None, pace=PACE, travel=0 * PACE):
        """A card 2 m wide that slides in its own plane over the ground. `axes` take metres with Y up to the shot's."""
        write_boxes(self.folder / "card.obj", {PAINT: (PAINT_COLOR, [[[-1, 0.5, 0], [1, 2, 0]]])})

        def keyed(point, step):
            path = [(point + step * (at - FRAME)) @ (np.eye(3) if axes is None else axes) for at in range(1, 8)]
            return f"{{ keys = {[[at, own.tolist()] for at, own in enumerate(path, 1)]} }}"

        text = f"camera = {{ position = {keyed(EYE, travel)}, look_at = {keyed(AIM, travel)} }}\n{more}\n"
        text += '[[prop]]\nname = "card"\nmesh = "card.obj"\nunits = "m"\nup = "Y"\nrole = "scenery"\nheading = 0\n'
        return self.shot(f"{text}position = {keyed(np.zeros(3), pace)}").changed(PASSES, *RAW, "render.samples=32")

    def assert_geometry(self, frame, axes, travel=0 * PACE, blur=0.0):
        """`blur` is the pixels by which the camera's own motion may move a sample."""
        back, unit = np.linalg.inv(axes), np.linalg.norm(axes[0])
        points, normals = frame.layer("P", "XYZ") @ back, frame.layer("N", "XYZ") @ back * unit
        places, depths = projected(points)
        surfaces = [("card", [0, 0, 1], PACE), ("ground", [0, 1, 0], 0 * PACE)]
        for name, normal, pace in surfaces:
            at = inside(frame.matte("CryptoAgent", name) > 0.9999) & (depths < 30)
            self.assertGreater(at.sum(), 800)
            np.testing.assert_allclose(points[at] @ normal, 0, atol=1e-3)
            np.testing.assert_allclose(places[at], middles(frame)[at], atol=0.3 + blur)
            np.testing.assert_allclose(frame.channels["Z"][at], unit * depths[at], rtol=1e-4 + blur / 100)
            np.testing.assert_allclose(normals[at] - normal, 0, atol=1e-3)
            before, after = (projected(points[at] + pace * step, EYE + travel * step)[0] for step in (-0.5, 0.5))
            np.testing.assert_allclose(frame.layer("motion", "uv")[at], after - before, atol=0.03, rtol=0.01)
        sky = frame.channels["A"] == 0
        self.assertGreater(sky.sum(), 800)
        self.assertGreater(frame.channels["Z"][sky].min(), 1e9)

    def test_depth_position_normal_and_motion_agree_with_geometry(self):
        for shutter in (0, 0.5):
            with self.subTest(shutter=shutter):
                self.assert_geometry(self.frame(self.card(), f"render.shutter={shutter}"), np.eye(3))

    def test_they_do_in_centimetres_with_z_up(self):
        axes = 100 * np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
        self.assert_geometry(self.frame(self.card('units = "cm"\nup = "Z"', axes)), axes)

    def test_they_do_from_a_moving_camera(self):
        travel = np.array([-0.06, 0.02, -0.03])
        for shutter in (0, 0.5):
            with self.subTest(shutter=shutter):
                frame = self.frame(self.card(travel=travel), f"render.shutter={shutter}")
                self.assert_geometry(frame, np.eye(3), travel, blur=2 * shutter)

    def test_overscan_lies_outside_the_display_window(self):
        frame = self.frame(self.card(), "camera.overscan=0.2")
        for own in (frame, self.deep(frame)):
            np.testing.assert_equal(own.header["displayWindow"], [[0, 0], [WIDTH - 1, HEIGHT - 1]])
            np.testing.assert_equal(own.header["dataWindow"], [[-16, -9], [WIDTH + 15, HEIGHT + 8]])
        self.assert_geometry(frame, np.eye(3))
        self.assertEqual(picture(frame).shape[:2], (HEIGHT, WIDTH))

    def test_albedo_is_the_colour_under_a_faint_coat(self):
        frame = self.frame(self.card())
        albedo = frame.layer("albedo")[inside(frame.matte("CryptoAgent", "card") > 0.9999)]
        np.testing.assert_allclose(albedo - PAINT_COLOR, 0, atol=0.03)

    def test_light_groups_sum_to_the_beauty_and_hold_their_own_light(self):
        lamp = 'light = [{ position = [1, 2, 2], color = "#ff0000", group = "key" }, { position = [-2, 1, 2] }]'
        for haze in ("", "haze.visibility = 40"):
            shot = self.card(f"{lamp}\n{haze}")
            alone = self.frame(shot, "sun.strength=0", "sky.strength=0", "light.1.strength=0").layer()
            for denoise in ("false", "true"):
                with self.subTest(haze=haze, denoise=denoise):
                    frame = self.frame(shot, f"render.denoise={denoise}")
                    groups = {name[:-2] for name in frame.channels if name.startswith("light_")}
                    self.assertLessEqual({"light_sun", "light_sky", "light_key", "light_lamps"}, groups)
                    np.testing.assert_allclose(sum(map(frame.layer, groups)), frame.layer(), rtol=1e-4, atol=1e-6)
                    # Any way of sharing the beauty out would sum to it.
                    key = frame.layer("light_key")
                    self.assertAlmostEqual(key.mean() / alone.mean(), 1, delta=0.03)
                    self.assertLess(key[..., 1:].mean(), 0.01 * key[..., 0].mean())

    def deep(self, frame, view=""):
        return Exr.read(frame.path.with_name(f"shot.deep{view}.{FRAME:04}.exr"))

    def assert_flattens(self, deep, wanted):
        flat, most = np.zeros_like(wanted), 0
        for at, depths in np.ndenumerate(deep.channels["Z"]):
            if depths is not None:
                self.assertTrue((np.diff(depths) >= 0).all())
                samples, most = np.array([deep.channels[part][at] for part in "RGBA"]), max(most, len(depths))
                flat[at] = samples @ np.cumprod([1, *(1 - samples[3, :-1])])
        self.assertGreater(most, 2)
        np.testing.assert_allclose(flat, wanted, rtol=1e-3, atol=1e-4)

    def test_deep_samples_flatten_to_the_beauty(self):
        shot = self.card(PEOPLE)
        for more in (
            [],
            ["render.denoise=true", "camera.overscan=0.1", "haze.visibility=40", 'render.color_space="acescg"'],
            ['render.holdouts=["west"]', "camera.f_stop=0.5"],
        ):
            with self.subTest(more):
                frame = self.frame(shot, *more)
                self.assert_flattens(self.deep(frame), frame.layer(parts="RGBA"))

    def test_each_view_has_every_pass_and_its_own_deep_file(self):
        mono = self.frame(self.card(), "camera.overscan=0.1")
        for kind in ("traced", "warped"):
            with self.subTest(kind):
                frame = self.frame(self.card(), "camera.overscan=0.1", f'camera.stereo.second_eye="{kind}"')
                self.assertEqual(frame.header["multiView"], ["left", "right"])
                parts = [name.rpartition(".") for name in mono.channels]
                names = {f"{layer}.right.{own}".lstrip(".") for layer, _, own in parts}
                names |= {f"{layer}.left.{own}" if layer else own for layer, _, own in parts}
                self.assertEqual(sorted(frame.channels), sorted(names))
                self.assert_flattens(self.deep(frame, ".right"), frame.layer("right", "RGBA"))
                groups = [name[:-2] for name in names if name.startswith("light_") and name.endswith("right.R")]
                np.testing.assert_allclose(sum(map(frame.layer, groups)), frame.layer("right"), rtol=1e-4, atol=1e-6)

    def test_mattes_follow_the_cryptomatte_specification(self):
        # A published test vector of the hash.
        self.assertEqual(murmur3(b"The quick brown fox jumps over the lazy dog"), 0x2E4FF723)
        frame, names = self.frame(self.card(PEOPLE)), {}
        for layer in MATTES:
            key = f"cryptomatte/{matte_id(layer):08x}"[:-1]
            said = [frame.header[f"{key}/{own}"] for own in ("name", "hash", "conversion")]
            self.assertEqual(said, [layer, "MurmurHash3_32", "uint32_to_float32"])
            names[layer] = json.loads(frame.header[f"{key}/manifest"])
            self.assertEqual(names[layer], {name: f"{matte_id(name):08x}" for name in names[layer]})
            ids, covers = frame.ranks(layer)
            self.assertEqual(set(ids[covers > 0]), set(map(matte_id, names[layer])))
            self.assertLessEqual(np.diff(covers).max(), 0)
            # A pixel with every rank taken may have had more.
            spare = covers[..., -1] == 0
            self.assertGreater(spare.mean(), 0.99)
            np.testing.assert_allclose(covers.sum(axis=2)[spare], frame.channels["A"][spare], atol=1e-4)
        self.assertEqual(set(names["CryptoAgent"]), {"west_0", "east_0", "card", "ground"})
        self.assertEqual(set(names["CryptoGroup"]), {"west", "east", "card", "set"})
        np.testing.assert_allclose(frame.matte("CryptoMaterial", PAINT), frame.matte("CryptoAgent", "card"), atol=1e-5)

    def test_an_agents_matte_lies_where_it_stands(self):
        frame = self.frame(self.card(PEOPLE))
        for name, x in (("west_0", -2), ("east_0", 2.4)):
            places = middles(frame)[frame.matte("CryptoAgent", name) > 0.5]
            (feet, head), _ = projected(np.array([[x, 0, 1], [x, 1.8, 1]]))
            np.testing.assert_allclose([places[:, 1].min(), places[:, 1].max()], [feet[1], head[1]], atol=3.5)
            self.assertAlmostEqual(places[:, 0].mean(), (feet[0] + head[0]) / 2, delta=3)

    def test_acescg_agrees_with_its_primaries(self):
        plain, aces = (self.frame(self.card(), f'render.color_space="{own}"') for own in ("linear_srgb", "acescg"))
        rec709 = [0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329]
        ap1 = [0.713, 0.293, 0.165, 0.83, 0.128, 0.044, 0.32168, 0.33767]
        for own, wanted in ((plain, rec709), (aces, ap1), (self.deep(aces), ap1)):
            np.testing.assert_allclose(own.header["chromaticities"], wanted, rtol=1e-6)
        (source, d65), (target, white) = to_xyz(rec709), to_xyz(ap1)
        bradford = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
        adapted = np.linalg.solve(bradford, np.diag(bradford @ white / (bradford @ d65)) @ bradford)
        matrix = np.linalg.solve(target, adapted @ source)
        for layer in ("", "albedo", "light_sun"):
            np.testing.assert_allclose(aces.layer(layer), plain.layer(layer) @ matrix.T, rtol=1e-4, atol=1e-6)
        np.testing.assert_equal(aces.layer("N", "XYZ"), plain.layer("N", "XYZ"))

    def test_ao_is_the_open_share_of_the_sky_and_motion_does_not_darken_it(self):
        for pace in (0, 0.8, -0.8):
            with self.subTest(pace=pace):
                frame = self.frame(
                    self.card(pace=np.array([0, 0, pace])), "render.shutter=1", "render.ao_distance=0.45"
                )
                card = inside(frame.matte("CryptoAgent", "card") > 0.9999)
                self.assertGreater(card.sum(), 500)
                self.assertGreater(frame.layer("ao")[card].min(), 0.999)
        frame = self.frame(self.card(), "render.shutter=0", "render.ao_distance=2")
        card = inside(frame.matte("CryptoAgent", "card") > 0.9999)
        # Seen along the normal, the ways that meet the ground in reach are a segment of a disc.
        low = frame.layer("P", "Y")[card] / 2
        hidden = (np.arccos(low) - low * np.sqrt(1 - low**2)) / np.pi
        self.assertAlmostEqual(frame.layer("ao")[card].mean(), 1 - hidden.mean(), delta=0.01)

    def test_a_holdout_hides_what_is_behind_it_and_is_left_out(self):
        shot = self.card(PEOPLE).changed("render.shutter=0")
        whole, held = self.frame(shot), self.frame(shot, 'render.holdouts=["card"]')
        card = whole.matte("CryptoAgent", "card")
        np.testing.assert_allclose(held.channels["A"], whole.channels["A"] - card, atol=1e-4)
        np.testing.assert_allclose(held.layer()[held.channels["A"] == 0], 0, atol=1e-6)
        # It still casts its shadow.
        kept = held.channels["A"] > 0.9999
        np.testing.assert_allclose(held.layer()[kept], whole.layer()[kept], atol=0.01)

    def test_the_shadow_catcher_darkens_the_bare_ground_as_the_whole_frame_does(self):
        shot = self.card("sun = { elevation = 45, azimuth = 200 }").changed("render.shutter=0", "render.samples=64")
        whole, caught = self.frame(shot), self.frame(shot, "render.shadow_catcher=true")
        bare = self.frame(shot, "prop.0.position=[0,0,500]").layer()
        ground = inside(whole.matte("CryptoAgent", "ground") > 0.9999)
        shaded = ground & (whole.layer().sum(axis=2) < 0.5 * bare.sum(axis=2))
        self.assertGreater(shaded.sum(), 100)
        np.testing.assert_allclose(caught.layer()[ground], 0, atol=1e-6)
        laid = bare * caught.layer("shadow")
        for at, within in ((ground & ~shaded, 0.02), (shaded, 0.1)):
            np.testing.assert_allclose(laid[at].mean(axis=0), whole.layer()[at].mean(axis=0), rtol=within)

    def test_open_image_denoise_lowers_the_error(self):
        shot = self.card(f"{PEOPLE}sun.size = 30").changed("render.passes=[]", "render.samples=2")
        best, noisy = self.frame(shot, "render.samples=256").layer(), self.frame(shot).layer()
        own = self.frame(shot, "render.denoise=true").layer()
        blender = Path(importlib.util.find_spec("bpy").origin).parent
        os.environ["WALLA_OIDN"] = str(blender / "lib/libOpenImageDenoise.so.2")
        smooth = self.frame(shot, "render.denoise=true", 'render.denoiser="oidn"').layer()
        errors = [error(pixels, best) for pixels in (noisy, own, smooth)]
        print("errors: {:.4f} raw, {:.4f} by Walla's denoiser, {:.4f} by Open Image Denoise".format(*errors))
        self.assertLess(errors[2], 0.9 * errors[0])
        self.assertGreater(error(smooth, own), 0)
        self.assertAlmostEqual(smooth.mean() / best.mean(), 1, delta=0.02)

    def test_open_image_denoise_that_is_missing_is_an_error(self):
        os.environ["WALLA_OIDN"] = str(self.folder / "missing.so")
        with self.assertRaisesRegex(RuntimeError, "(?s)gave exit [12]:.*Open Image Denoise.*WALLA_OIDN"):
            self.frame(self.card(), "render.denoise=true", 'render.denoiser="oidn"')


class StereoTest(Rendering):
    def cards(self, boxes, stereo, name="shot"):
        """Blotched cards that face a level camera at the origin, high over the ground."""
        blotches = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(256, 256)), 4, mode="wrap")
        Image.fromarray((128 + 45 * blotches / blotches.std()).clip(0, 255).astype(np.uint8)).save(
            self.folder / "b.png"
        )
        write_boxes(self.folder / f"{name}.obj", {"blotched": ([1, 1, 1], np.add(boxes, [0, 50, 0]).tolist())})
        text = f'prop = [{{ name = "cards", mesh = "{name}.obj", up = "Y", role = "scenery" }}]\nsun.strength = 0\n'
        text += 'material = [{ name = "blotched", texture = "b.png", tile = 4, hide_repeats = false }]\n'
        return self.shot(f"{text}[camera]\nposition = [0, 50, 0]\nlook_at = [0, 50, -1]\nstereo = {{ {stereo} }}", name)

    def shift(self, frame, other, at):
        """The pixels by which a part of one picture lies further right in another."""
        down, across = np.nonzero(at)
        shifts, grey = np.arange(-14, 14, 0.05), other.mean(axis=2)
        moved = [ndimage.map_coordinates(grey, [down, across + own], order=1) for own in shifts]
        likeness = [np.corrcoef(own, frame.mean(axis=2)[at])[0, 1] for own in moved]
        self.assertGreater(max(likeness), 0.9)
        return shifts[np.argmax(likeness)]

    def window(self, column):
        at = np.zeros((HEIGHT, WIDTH), bool)
        at[33:57, column - 10 : column + 10] = True
        return at

    def test_the_left_eye_of_an_offset_rig_is_the_mono_frame(self):
        shot = self.shot(f"{PEOPLE}camera = {{ position = {EYE.tolist()}, look_at = {AIM.tolist()}, f_stop = 2 }}")
        mono = self.frame(shot)
        shown = picture(mono)
        for kind in ("traced", "warped", "flat"):
            with self.subTest(kind):
                frame = self.frame(shot, f'camera.stereo.second_eye="{kind}"')
                np.testing.assert_equal(frame.layer(), mono.layer())
                np.testing.assert_equal(picture(frame)[:, :WIDTH], shown)
                self.assertGreater(error(frame.layer("right"), mono.layer()), 0)

    def test_disparity_agrees_with_geometry(self):
        boxes = [[[-1.4, -1, -3], [-0.4, 1, -3]], [[-0.6, -1, -5], [0.6, 1, -5]], [[-20, -20, -12], [20, 20, -12]]]
        shot = self.cards(boxes, "interocular = 0.3, convergence = 5").changed("render.samples=32")
        middle = self.frame(shot).layer()
        for rig, kind in [(rig, kind) for rig in ("offset", "centred") for kind in ("traced", "warped")]:
            frame = self.frame(shot, f'camera.stereo.rig="{rig}"', f'camera.stereo.second_eye="{kind}"')
            for depth, column in ((3, 35), (5, 80), (12, 130)):
                with self.subTest(rig=rig, kind=kind, depth=depth):
                    wanted, at = FOCAL * 0.3 * (1 / 5 - 1 / depth), self.window(column)
                    found = self.shift(frame.layer(), frame.layer("right"), at)
                    print(f"{rig}, {kind}, {depth} m: {found:.2f} pixels for {wanted:.2f}")
                    self.assertAlmostEqual(found, wanted, delta=0.5)
                    left = -wanted / 2 if rig == "centred" else 0
                    self.assertAlmostEqual(self.shift(middle, frame.layer(), at), left, delta=0.5)

    def test_an_automatic_interocular_fills_its_budget_and_keeps_within_it(self):
        boxes = [[[-0.5, -0.5, -4], [0.5, 0.5, -4]], [[-20, -20, -12], [20, 20, -12]]]
        for near, far in ((-2, 5), (-5, 1.5)):
            shot = self.cards(boxes, f'interocular = "auto", convergence = 6, budget = {[near, far]}')
            # It closes in on the nearer card.
            shot = shot.changed("camera.position={keys=[[1,[0,50,0]],[7,[0,50,-0.9]]]}", "render.shutter=0")
            shares = []
            for frame in rendered(shot.changed("render.samples=32"), "1-7")[1][::3]:
                shifts = [self.shift(frame.layer(), frame.layer("right"), self.window(own)) for own in (80, 130)]
                shares.append(max(100 * np.array(shifts) / WIDTH / [near, far]))
            self.assertAlmostEqual(max(shares), 1, delta=0.05)

    def test_it_keeps_within_it_while_something_hurries_past(self):
        shot = self.cards([[[-0.4, -0.3, -2], [0.4, 0.3, -2]]], 'interocular = "auto", convergence = 6')
        passing = ["prop.0.position={keys=[[1,[-3,0,0]],[7,[3,0,0]]]}", "prop.0.heading=0", "render.shutter=0"]
        frame = self.frame(shot, *passing, "camera.stereo.budget=[-1,2]", 'render.passes=["Z","P"]')
        # The card is at one depth, so each of its pixels tells where an eye sees its middle.
        views = [(frame.channels[f"P.{view}.X"], frame.channels[depth]) for view, depth in VIEWS.items()]
        starts = [(middles(frame)[..., 0] - FOCAL * x / 2)[depth < 2.1].mean() for x, depth in views]
        self.assertGreater(100 * (starts[1] - starts[0]) / WIDTH, -1.05)

    def flags(self, *shots):
        made = json.loads(shots[0].walla("check", *(own.path for own in shots[1:])).output)
        return [(own["fault"], own["shot"], own["what"]) for own in made.get("stereo", made)["flags"]]

    def test_check_flags_a_jump_and_a_broken_edge_and_nothing_else(self):
        wall, subject = [[-20, -20, -9], [20, 20, -9]], [[-0.8, -0.6, -4], [0.8, 0.6, -4]]
        eyes = "interocular = 0.08, budget = [-4, 4], convergence = "
        first = self.cards([wall, subject], f"{eyes}4", "first")
        self.assertEqual(self.flags(first, self.cards([wall, subject], f"{eyes}4.4", "clean")), [])
        # The subject goes from the screen to 1.9% of the width behind it.
        jump = self.cards([wall, subject], f"{eyes}2", "jump")
        self.assertEqual(self.flags(first, jump), [("jump", "jump", "the cut from first")])
        edge = self.cards([wall, subject, [[-2, -0.3, -2.5], [-1, 0.3, -2.5]]], f"{eyes}4", "edge")
        self.assertEqual(self.flags(first, edge), [("edge", "edge", "cards at the left edge")])


if __name__ == "__main__":
    unittest.main()
