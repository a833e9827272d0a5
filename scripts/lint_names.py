"""Writes `probar_tui/lint/names.json`: the globals of each kind of script, and CSS properties. Needs npm."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

PACKAGES = ("globals@17.15.1", "known-css-properties@0.37.0", "@webref/css@8.7.8")
KINDS = {
    "any": ("builtin",),
    "page": ("browser",),
    "worker": ("worker", "sharedWorker", "serviceworker"),
    "worklet": ("audioWorklet", "paintWorklet"),
    "node": ("node",),
}

with TemporaryDirectory() as folder:
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, *PACKAGES], check=True)
    scopes, known, specified = (
        json.loads(Path(folder, "node_modules", name).read_bytes())
        for name in ("globals/globals.json", "known-css-properties/data/all.json", "@webref/css/css.json")
    )
names = {kind: {name for part in parts for name in scopes[part]} for kind, parts in KINDS.items()}
names["css"] = {*known["properties"], *(one["name"] for one in specified["properties"])}
data = {"from": f"The npm packages {', '.join(PACKAGES)}, each under the MIT licence"}
data |= {kind: " ".join(sorted(found)) for kind, found in names.items()}
Path(__file__).parent.parent.joinpath("probar_tui/lint/names.json").write_text(json.dumps(data, indent=1) + "\n")
