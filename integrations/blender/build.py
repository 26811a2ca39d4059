"""Packs the extension with Walla's wheels, one for each platform that it is to run on.

maturin build --release --out dist
python integrations/blender/build.py dist/walla-*.whl -o dist/walla_crowds.zip
"""

import argparse
import io
import json
import zipfile
from pathlib import Path

SOURCE = Path(__file__).with_name("walla_crowds")
MANIFEST = "blender_manifest.toml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheels", nargs="+", type=Path, metavar="WHEEL")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="X.zip")
    options, packed = parser.parse_args(), io.BytesIO()
    if wrong := [wheel for wheel in options.wheels if wheel.suffix != ".whl" or not wheel.is_file()]:
        parser.error(f"{wrong[0]} is not a wheel")
    listed = json.dumps([f"./wheels/{wheel.name}" for wheel in options.wheels])
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        manifest = (SOURCE / MANIFEST).read_text()
        archive.writestr(MANIFEST, manifest.replace("# build.py adds the wheels.", f"wheels = {listed}"))
        for module in sorted(SOURCE.glob("*.py")):
            archive.write(module, module.name)
        for wheel in options.wheels:
            archive.write(wheel, f"wheels/{wheel.name}")
    options.output.parent.mkdir(parents=True, exist_ok=True)
    options.output.write_bytes(packed.getvalue())


if __name__ == "__main__":
    main()
