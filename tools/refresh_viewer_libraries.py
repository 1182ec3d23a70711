"""Fetches the viewer's libraries from npm, at the versions named here. Needs `npm` on the PATH."""

import json
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

VENDOR = Path(__file__).resolve().parents[1] / "spark_lineage/web/static/vendor"
LIBRARIES = {
    "dagre": ("@dagrejs/dagre@3.1.5", "dist/dagre.min.js"),
    "d3": ("d3@7.9.2", "dist/d3.min.js"),
    "lucide": ("lucide-static@1.94.0", "icon-nodes.json"),
}
ICONS = """
    arrow-right-left box chevron-down chevron-left chevron-right circle-question-mark clock code
    columns-3 crosshair database download eye focus folder grid-3x3 hard-drive layout-dashboard
    link list maximize-2 minus moon plus radio search sliders-horizontal sun table tag
    triangle-exclamation-point waypoints workflow x zap
"""


def main():
    for name, (package, file) in LIBRARIES.items():
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True)
            with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
                code = archive.extractfile(f"package/{file}").read().decode()
                licence = archive.extractfile("package/LICENSE").read().decode()
        if file.endswith(".json"):
            icons = json.loads(code)
            used = {icon: icons[icon] for icon in ICONS.split()}
            code = f"var lucide={json.dumps(used, separators=(',', ':'))};\n"
        if re.search(r"(?i)</script|<!--", code):
            raise SystemExit(f"{package} cannot be put inside a script element")
        code = re.sub(r"(?m)^//# sourceMappingURL=.*\n?", "", code)
        (VENDOR / f"{name}.min.js").write_text(code, encoding="utf-8")
        (VENDOR / f"{name}.LICENSE.txt").write_text(f"{package}\n\n{licence}", encoding="utf-8")


if __name__ == "__main__":
    main()
