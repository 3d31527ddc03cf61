"""What operating systems, Office and browsers leave beside a user's documents."""

from collections.abc import Container

_NAMES = {"thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "system volume information"}


def is_litter(name: str, siblings: Container[str]) -> bool:
    if name.startswith((".", "~$")) or name.lower() in _NAMES:
        return True
    return name.endswith(("_files", ".files")) and any(
        name[: -len("_files")] + suffix in siblings for suffix in (".html", ".htm")
    )
