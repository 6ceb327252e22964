"""Package the bundle in dist/ as one distributable file.

Usage: python -m resources.packaging.pack [linux|win32|darwin]
"""

import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from engine.version import VERSION

_PACKAGING_DIRECTORY = Path(__file__).parent
_PROJECT_DIRECTORY = _PACKAGING_DIRECTORY.parent.parent


def _build_archive(dist_directory: Path) -> Path:
    base_name = dist_directory / f"Unseen-{VERSION}-linux-{platform.machine()}"
    return Path(shutil.make_archive(str(base_name), "xztar", dist_directory, "Unseen"))


def _build_installer(dist_directory: Path) -> Path:
    installer = dist_directory / f"Unseen-{VERSION}-setup.exe"
    defines = {"VERSION": VERSION, "BUNDLE": dist_directory / "Unseen", "INSTALLER": installer}
    options = [f"-D{name}={value}" for name, value in defines.items()]
    subprocess.run(["makensis", "-V2", *options, str(_PACKAGING_DIRECTORY / "installer.nsi")], check=True)
    return installer


def _build_disk_image(dist_directory: Path) -> Path:
    image = dist_directory / f"Unseen-{VERSION}-macos-{platform.machine()}.dmg"
    with tempfile.TemporaryDirectory() as staging_directory:
        # A framework depends on its symbolic links, which ditto preserves.
        subprocess.run(["ditto", dist_directory / "Unseen.app", Path(staging_directory) / "Unseen.app"], check=True)
        shutil.copy(dist_directory / "Unseen" / "THIRD-PARTY-NOTICES.txt", staging_directory)
        (Path(staging_directory) / "Applications").symlink_to("/Applications")
        subprocess.run(
            ["hdiutil", "create", "-volname", "Unseen", "-srcfolder", staging_directory, "-ov", image], check=True
        )
    return image


if __name__ == "__main__":
    builders = {"win32": _build_installer, "darwin": _build_disk_image, "linux": _build_archive}
    target_platform = sys.argv[1] if len(sys.argv) > 1 else sys.platform
    print(builders[target_platform](_PROJECT_DIRECTORY / "dist"))
