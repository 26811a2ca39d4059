"""What the tests of the mocap stage share: the command, and readers and writers that have no code in common with it."""

import json
import sys
from pathlib import Path

import ezc3d
import numpy as np
from scipy.spatial.transform import Rotation

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "benches"))
from programs import ROOT, built, run

DATA = ROOT.parent / "shared/data"
CMU_METRES = 0.056444


def walla(*words):
    return json.loads(run(built(profile="dev"), *words, "--json").output)


def read_c3d(path):
    """Frames of markers in metres, and their labels."""
    file = ezc3d.c3d(str(path))
    return file["data"]["points"][:3].T / 1000, file["parameters"]["POINT"]["LABELS"]["value"]


def write_c3d(path, points, labels, fps=120):
    file = ezc3d.c3d()
    for name, value in (("RATE", [fps]), ("LABELS", list(labels)), ("UNITS", ["mm"])):
        file["parameters"]["POINT"][name]["value"] = value
    file["data"]["points"] = np.concatenate([1000 * points.T, np.ones((1, *points.T.shape[1:]))])
    file.write(str(path))
    return path


def read_bvh(path):
    """Each joint's place on every frame, by name."""
    head, _, motion = Path(path).read_text().partition("MOTION")
    rows, column = np.loadtxt(motion.strip().splitlines()[2:], ndmin=2), 0
    places, stack, words = {}, [(Rotation.identity(len(rows)), 0)], iter(head.split())
    for word in words:
        if word in ("ROOT", "JOINT", "End"):
            name = next(words)
            stack.append(stack[-1])
        elif word == "}":
            stack.pop()
        elif word == "OFFSET":
            offset = np.tile([float(next(words)) for _ in range(3)], (len(rows), 1))
        elif word == "CHANNELS":
            turn, origin = stack[-1]
            own = turn
            for channel in [next(words) for _ in range(int(next(words)))]:
                axis, values, column = "XYZ".index(channel[0]), rows[:, column], column + 1
                if channel.endswith("position"):
                    offset[:, axis] = values
                else:
                    own = own * Rotation.from_rotvec(np.outer(values, np.eye(3)[axis]), degrees=True)
            places[name] = origin + turn.apply(offset)
            stack[-1] = own, places[name]
    return places


def eased(count, *keys):
    """Values on so many frames, from (frame, value) keys."""
    frames, values = np.array([key[0] for key in keys]), np.array([key[1] for key in keys], float)
    at = np.interp(np.arange(count), frames, np.arange(len(keys)))
    before = np.minimum(at.astype(int), len(keys) - 2)
    share = (at - before).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] + (values[before + 1] - values[before]) * share**2 * (3 - 2 * share)


def write_actor(path, wrists, stand=(0, 0, 0), head_pitch=0):
    """Someone 1.75 m tall who stands at (x, z, degrees) and moves their left and right wrists, which are given in
    their own space, at 60 fps. Hands point ahead, each rolled by a fourth number: 0 is palm down and 90 is thumb up."""
    count = len(wrists[0])
    still, blocks = np.zeros((count, 3)), []

    def joint(name, offset, angles, children=()):
        ends = "".join(children) or "End Site\n{\nOFFSET 0 0 4\n}\n"
        return f"JOINT {name}\n{{\nOFFSET {' '.join(map(str, offset))}\nCHANNELS 3 Zrotation Xrotation Yrotation\n{ends}}}\n"

    def chain(*joints):
        blocks.extend(own[2] for own in joints)
        text = ()
        for own in reversed(joints):
            text = [joint(*own, text)]
        return text[0]

    def arm(name, side, wrist):
        way, along = wrist[:, :3] - [0.18 * side, 1.42, 0], np.tile([side, 0.0, 0.0], (count, 1))
        far = np.linalg.norm(way, axis=1, keepdims=True)
        out = [0.3 * side, -1, -0.5] - way * (way @ [0.3 * side, -1, -0.5])[:, None] / far**2
        elbow = way / 2 + out / np.linalg.norm(out, axis=1, keepdims=True) * np.sqrt(0.28**2 - far**2 / 4)
        hinge = np.cross(elbow, way - elbow)

        def aimed(bone):
            x, y = (side * own / np.linalg.norm(own, axis=1, keepdims=True) for own in (bone, -hinge))
            return Rotation.from_matrix(np.stack([x, y, np.cross(x, y)], 2))

        upper, lower = aimed(elbow), aimed(way - elbow)
        hand = Rotation.from_rotvec(np.outer(-side * wrist[:, 3], [0, 0, 1]), True) * Rotation.from_euler(
            "y", -90 * side, True
        )
        turns = [own.as_euler("ZXY", True) for own in (upper, upper.inv() * lower, lower.inv() * hand)]
        offsets = [(18 * side, 22, 0), 28 * along[0], 28 * along[0]]
        return chain(*zip((f"{name}Arm", f"{name}ForeArm", f"{name}Hand"), offsets, turns))

    def leg(name, side):
        offsets = [(9 * side, -3, 0), (0, -43, 0), (0, -42, 0), (0, -6, 13)]
        return chain(
            *((name + own, offset, still) for own, offset in zip(("UpLeg", "Leg", "Foot", "ToeBase"), offsets))
        )

    legs = [leg("Left", 1), leg("Right", -1)]
    blocks.extend([still, still])
    limbs = [chain(("Neck", (0, 29, 0), still), ("Head", (0, 11, 0), still + [0, head_pitch, 0]))]
    limbs += [arm("Left", 1, wrists[0]), arm("Right", -1, wrists[1])]
    trunk = joint("Spine", (0, 10, 0), still, [joint("Chest", (0, 14, 0), still, limbs)])
    root = "ROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n"
    rows = np.hstack([still + [100 * stand[0], 96, 100 * stand[1]], still + [0, 0, stand[2]], *blocks])
    lines = "\n".join(" ".join(f"{own:.4f}" for own in row) for row in rows)
    Path(path).write_text(
        f"HIERARCHY\n{root}{''.join(legs)}{trunk}}}\nMOTION\nFrames: {count}\nFrame Time: 0.0166667\n{lines}\n"
    )
    return path
