# The recipe for the self-contained application on Linux, Windows and macOS: ./run bundle
import os
import plistlib
import sys
from pathlib import Path

HERE = Path(SPECPATH)
ROOT = HERE.parent.parent
sys.path.insert(0, str(ROOT))
# As in main.py. The smoke test compares results with the source's, and the thread count changes the order of sums.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

from PyInstaller.utils.hooks import collect_data_files

from resources.packaging import notices, pack, smoke_test, trimming

analysis = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources" / name), f"resources/{name}") for name in ("examples", "glyphs", "help", "pictures")]
    + [(str(ROOT / "resources" / name), "resources") for name in ("icon.png", "style.qss", "themes.json")]
    + [each for package in ("docx", "latex2mathml", "lucide", "ziafont", "ziamath") for each in collect_data_files(package)]
    + [(str(HERE / name), "resources/packaging") for name in ("unseen.desktop", "unseen-mime.xml")],
    # Designs and views are imported by name.
    hiddenimports=[*trimming.list_modules(ROOT, "engine", "gui"), "lucide", "ziafont.fonts", "ziamath.fonts"],
    excludes=trimming.UNUSED_MODULES,
    # As plain files: the licence of stdnum lets the user replace them, and docx finds its templates by way of them.
    module_collection_mode={"docx": "py", "stdnum": "py"},
)
binaries, datas = trimming.trim_entries(analysis.binaries, analysis.datas, Path(workpath))
licences = Path(workpath) / "THIRD-PARTY-NOTICES.txt"
entries = [*analysis.scripts, *analysis.pure, *binaries, *datas]
# The source of a symbolic link is its target within the bundle, which has an entry of its own.
source_paths = [source for _, source, kind in entries if kind != "SYMLINK"]
licences.write_text(notices.collect_notices(source_paths), encoding="utf-8")

icon = str(ROOT / "resources" / "icon.png")
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    exclude_binaries=True,
    name="Unseen",
    console=False,
    icon=None if sys.platform == "linux" else icon,
)
collection = COLLECT(program, binaries, [*datas, (licences.name, str(licences), "DATA")], name="Unseen")
(Path(DISTPATH) / "Unseen" / licences.name).write_bytes(licences.read_bytes())
if sys.platform == "darwin":
    details = plistlib.loads((HERE / "Info.plist").read_bytes()) | {"CFBundleShortVersionString": pack.VERSION}
    BUNDLE(collection, name="Unseen.app", icon=icon, bundle_identifier=details["CFBundleIdentifier"], info_plist=details)
built = {"darwin": "Unseen.app/Contents/MacOS/Unseen", "win32": "Unseen/Unseen.exe"}.get(sys.platform, "Unseen/Unseen")
smoke_test.run_smoke_test(Path(DISTPATH) / built)
