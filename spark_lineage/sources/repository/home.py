"""Which project some paths belong to, and where it starts, whatever the working folder is."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spark_lineage.settings import Settings, load_settings
from spark_lineage.settings.loading import find_project
from spark_lineage.settings.store import LONGEST_PROJECT, PROJECT

_ORIGIN = re.compile(r'^\[remote "origin"\][^\[]*?^\s*url\s*=\s*"?(.*?)"?\s*$', re.MULTILINE)


class Home(NamedTuple):
    project: str
    folder: Path
    #: Whether a repository or a settings file marks the folder, and whether the user gave the name.
    anchored: bool
    named: bool


def home_of(folders: Sequence[Path], settings: Settings) -> Home:
    """`folders` are absolute, and hold all that is read."""
    root = settings.root.absolute()
    common = Path(os.path.commonpath(folders or [root]))
    given, top = settings[PROJECT], _top(root)
    if top is None or not common.is_relative_to(top):
        top = _top(common)
        if top and not given:
            given = load_settings(start=common, environ={})[PROJECT]
    name = given or (top and _origin_name(top.resolve())) or (top or root).name or "/"
    return Home(name[:LONGEST_PROJECT], top or root, top is not None, bool(given))


def _top(folder: Path) -> Path | None:
    """The nearest repository at or above a folder, or else the nearest settings file's folder."""
    for each in (folder, *folder.parents):
        if (each / ".git").exists():
            return each
    root, file = find_project(folder)
    return root if file else None


def _origin_name(top: Path) -> str | None:
    """A clone may lie in a folder of any name, as in CI. Its remote's name stays."""
    git = top / ".git"
    try:
        if git.is_file():  # a worktree or a submodule
            git = top / git.read_text("utf-8").partition("gitdir:")[2].strip()
        if (git / "commondir").is_file():
            git = (git / (git / "commondir").read_text("utf-8").strip()).resolve()
        found = _ORIGIN.search((git / "config").read_text("utf-8"))
    except (OSError, ValueError):
        return None
    # Only the last part, since the rest may hold a token.
    url = found[1].partition("?")[0] if found else str(git) if git.name == ".git" else ""
    return re.split(r"[/:@\\]", re.sub(r"(?:/*\.git|/\.)?/*$", "", url, count=1))[-1] or None
