"""Film crowds: build a shot, steer it, and read any agent's joints or points at any time.

Space is metres with Y up, whatever the shot's own units. Time is frames, whole or not.
"""

from walla._baking import bake, calisthenic
from walla._callbacks import Skinned, Step, Subject
from walla._crowd import Crowd, Deformed, Look, Mesh, Pose, ShotWarning, open
from walla._native import VERSION, Error
from walla._shot import Shot

__version__ = VERSION
__all__ = [
    "Crowd",
    "Deformed",
    "Error",
    "Look",
    "Mesh",
    "Pose",
    "Shot",
    "ShotWarning",
    "Skinned",
    "Step",
    "Subject",
    "bake",
    "calisthenic",
    "open",
]
