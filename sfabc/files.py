"""Writing files whole, and never over another unasked."""

import os
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from sfabc.errors import InputError

PathLike = str | os.PathLike[str]


def refuse_existing(paths: Iterable[Path]) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise InputError("the file exists: choose another place, or ask to overwrite", path)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder ({error.strerror})", folder) from None
    if not os.access(folder, os.W_OK):
        raise InputError("cannot write in the folder", folder)


def write_files(contents: Mapping[Path, bytes], overwrite: bool) -> None:
    """All are written under other names first, then renamed in order. So the last one marks a complete set."""
    staged = {path: path.with_name(f".{secrets.token_hex(8)}.part") for path in contents}
    try:
        for path, content in contents.items():
            with open(staged[path], "xb") as handle:
                handle.write(content)
                handle.flush()
                os.fsync(handle.fileno())
        if not overwrite:
            refuse_existing(contents)
        for path in contents:
            staged[path].replace(path)
    except OSError as error:
        raise InputError(f"cannot write the file ({error.strerror})", path) from None
    finally:
        for part in filter(os.path.exists, staged.values()):
            part.unlink()
