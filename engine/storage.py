"""Read a file subject to the size limit, and write one atomically."""

import errno
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from engine.errors import StudyError
from engine.limits import MAX_BYTES
from engine.progress import NO_PROGRESS, Progress


def read_bytes(path: Path) -> bytes:
    """Return the content of `path`. Raises `StudyError` if it is unreadable or larger than `MAX_BYTES`."""
    try:
        with path.open("rb") as file:
            is_too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
            # A pipe or a device has no size until it is read.
            content = b"" if is_too_large else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise StudyError("file", f"{path.name} cannot be read: {error.strerror}.") from error
    if is_too_large or len(content) > MAX_BYTES:
        raise StudyError("file", f"{path.name} is past the limit of {MAX_BYTES // 1024**2} MB.")
    return content


def check_output_path(output_path: Path, input_paths: Iterable[Path]) -> None:
    """Raise `StudyError` if `output_path` is the same file as one of `input_paths`, by any link or spelling."""
    for input_path in input_paths:
        try:
            # Resolved as in `write_atomically`, which accepts ".." after a directory that does not exist.
            is_same_file = Path(os.path.realpath(output_path)).samefile(input_path)
        except (OSError, ValueError):
            continue
        if is_same_file:
            message = f"Writing {output_path.name} would overwrite the input file {input_path.name}."
            raise StudyError("file", f"{message} Choose another name.")


def write_atomically(path: Path, content: bytes, progress: Progress = NO_PROGRESS) -> None:
    """Replace `path` with `content`. If writing fails or `progress` cancels it, `path` is unchanged."""
    partial_path = None
    try:
        target = path.resolve()
        remove_stale_partial_files(target.parent)
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        partial_path = target.with_name(f".unseen-{os.getpid()}.partial")
        with partial_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial_path)
        progress(1.0)
        partial_path.replace(target)
    except OSError as error:
        raise StudyError("file", f"{path.name} could not be written: {error.strerror}.") from error
    finally:
        if partial_path is not None:
            with suppress(OSError):
                partial_path.unlink()


def remove_stale_partial_files(directory: Path) -> None:
    """Delete from `directory` the partial files of processes that were killed during `write_atomically`."""
    with suppress(OSError):
        for partial_path in directory.glob(".unseen-*.partial"):
            with suppress(OSError, ValueError, OverflowError):
                process_id = int(partial_path.stem.rpartition("-")[2])
                if not _is_running(process_id):
                    partial_path.unlink()


def _is_running(process_id: int) -> bool:
    # Windows has no null signal to test a process with, but it refuses to delete a file that is still open.
    if sys.platform == "win32":
        return False
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return False
    return True
