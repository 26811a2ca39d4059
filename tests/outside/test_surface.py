"""The public surface is that of tests/surface.txt. `python test_surface.py` adds what is new to that, and removes nothing.

The Rust API is held by crates/walla/tests/pipeline/release_1.rs.
"""

import ast
import json
import re
import unittest

from test_usd import ROOT, built, run

RECORD = ROOT / "tests/surface.txt"


def commands():
    walla = built(profile="dev")
    listed = run(walla, "--help").output.split("Commands:")[1].split("Options:")[0]
    for name in re.findall(r"^  ([a-z-]+)", listed, re.MULTILINE):
        if name != "help":
            options = run(walla, name, "--help").output.split("Options:")[1]
            flags = re.findall(r"^  (?:(-\w), |    )(--[a-z-]+)", options, re.MULTILINE)
            yield from (f"walla {name} {flag}" for pair in flags for flag in pair if flag)


def keys():
    schema = json.loads((ROOT / "docs/shot.schema.json").read_text())

    def under(node, path, seen):
        if not isinstance(node, dict):
            return
        if (name := node.get("$ref", "").rpartition("/")[2]) and name not in seen:
            yield from under(schema["$defs"][name], path, {*seen, name})
        for key, own in node.get("properties", {}).items():
            if key != "keys":
                yield f"{path}{key}"
                yield from under(own, f"{path}{key}.", seen)
        yield from under(node.get("additionalProperties"), f"{path}NAME.", seen)
        for own in [node.get("items"), *node.get("anyOf", []), *node.get("oneOf", []), *node.get("allOf", [])]:
            yield from under(own, path, seen)

    return (f"key {key}" for key in under(schema, "", set()))


def routes():
    return (
        f"route {own}"
        for own in re.findall(r"^\| `((?:GET|POST) \S+)`", (ROOT / "docs/server.md").read_text(), re.MULTILINE)
    )


def c_declarations():
    """A field is listed with its place, since a struct may only grow at its end."""
    text = re.sub(
        r"/\*.*?\*/|//.*?$", "", (ROOT / "crates/capi/include/walla.h").read_text(), flags=re.DOTALL | re.MULTILINE
    )
    yield from (f"c {own}" for own in re.findall(r"^#define WALLA_(?!H|API_VERSION)\w+ .*", text, re.MULTILINE))
    for name, fields in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.DOTALL):
        yield from (f"c {name} {at}: {' '.join(own.split())}" for at, own in enumerate(fields.split(";")[:-1]))
    yield from (
        f"c {' '.join(own.split())}" for own in re.findall(r"^\w[^;{#]*\bwalla_\w+\([^;]*\);", text, re.MULTILINE)
    )


def python_names():
    """A parameter is listed with its place, unless it can only be named."""
    package = ROOT / "python/walla"
    public = {*re.findall(r'^    "(\w+)",', (package / "__init__.py").read_text(), re.MULTILINE), "Rig"}

    def listed(node, path):
        if isinstance(node, ast.FunctionDef):
            yield path + node.name
            yield from (
                f"{path}{node.name}({at}: {own.arg})" for at, own in enumerate(node.args.args) if own.arg != "self"
            )
            yield from (f"{path}{node.name}({own.arg}=)" for own in node.args.kwonlyargs)
        elif isinstance(node, ast.AnnAssign):
            yield path + node.target.id
        elif isinstance(node, ast.ClassDef):
            yield path + node.name
            yield from (name for own in node.body for name in listed(own, f"{node.name}."))

    nodes = (node for file in package.glob("*.py") for node in ast.parse(file.read_text()).body)
    names = (name for node in nodes if getattr(node, "name", "") in public for name in listed(node, ""))
    return (f"python {name}" for name in names if not re.search(r"\._[a-z]", name))


def surface():
    return {*commands(), *keys(), *routes(), *c_declarations(), *python_names()}


def recorded():
    return set(RECORD.read_text().splitlines())


class Surface(unittest.TestCase):
    def test_nothing_has_gone_and_nothing_has_come_unrecorded(self):
        found = surface()
        self.assertEqual(sorted(recorded() - found), [], "programs that use these would break")
        self.assertEqual(sorted(found - recorded()), [], "these are new: record them if they are to stay for good")


if __name__ == "__main__":
    RECORD.write_text("".join(f"{line}\n" for line in sorted(recorded() | surface())))
