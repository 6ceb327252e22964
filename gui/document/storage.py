"""Reading and writing a document as a study file. These functions run on the worker."""

from hashlib import sha256
from pathlib import Path

from engine.errors import StudyError
from engine.progress import Progress
from engine.storage import read_bytes, remove_stale_partial_files, write_atomically
from engine.study.serialization import encode_study, read_study_file
from gui.document import serialization
from gui.document.state import DocumentState


class ChangedOnDiskError(StudyError):
    """The file to be overwritten has changed since this window read or wrote it."""


def read_document(path: Path) -> tuple[DocumentState, str]:
    """Return the document at `path` and the file's SHA-256 digest."""
    content = read_bytes(path)
    remove_stale_partial_files(path.parent)
    return serialization.decode_document(read_study_file(path, content)), sha256(content).hexdigest()


def write_document(path: Path, state: DocumentState, progress: Progress, expected_digest: str | None = None) -> str:
    """Return the new file's digest. Raises `ChangedOnDiskError` if the existing file lacks `expected_digest`."""
    content = encode_study(serialization.encode_document(state))
    if expected_digest is not None and path.is_file() and sha256(read_bytes(path)).hexdigest() != expected_digest:
        raise ChangedOnDiskError(
            "file", f"{path.name} has been changed by another window or program since you opened it."
        )
    write_atomically(path, content, progress)
    return sha256(content).hexdigest()
