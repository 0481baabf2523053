"""An assignment's folder for an nbgrader source notebook or an otter master notebook."""

import json
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from msgspec import Struct

from mlgrade.assignment.config import Written
from mlgrade.assignment.notebook import named_files, nbgrader, otter, read_source
from mlgrade.assignment.notebook.cells import read_raw
from mlgrade.grading.packages import module_of, package_name
from mlgrade.importers.neighbours import hidden_files, neighbours
from mlgrade.importers.obstacles import obstacles, pieces, slips
from mlgrade.model.notebook import Source
from mlgrade.runners.notebook.autotest import TEMPLATES, has_autotests
from mlgrade.runners.notebook.compiling import read_cell
from mlgrade.runners.notebook.session import imported
from mlgrade.text import decode

_SECONDS = 30  # for a cell, as in nbgrader
_MEMORY_MB = 2048
_PACKAGES = {"sklearn": "scikit-learn", "PIL": "pillow", "yaml": "pyyaml", "pylab": "matplotlib"}
_PACKAGES |= {"cv2": "opencv-python-headless", "skimage": "scikit-image", "bs4": "beautifulsoup4"}
_PACKAGES |= {"mpl_toolkits": "matplotlib", "dateutil": "python-dateutil"}
# The grader has these, or stands in for them.
_PROVIDED = {*sys.stdlib_module_names, "numpy", "IPython", "google", "nose", "otter"}
_OLD_TOOLS = ("otter-grader", "nbgrader", "nose")
_OURS = ("assignment.toml", "written.toml", "checks.py", nbgrader.CONFIG, TEMPLATES)


class Imported(Struct, frozen=True):
    """The new folder's files, and what its instructor should know."""

    files: dict[str, bytes]
    source: Source
    written: tuple[Written, ...]
    remarks: list[str]


def import_notebook(path: Path) -> Imported:
    """The notebook itself, unchanged, with its settings and the files that it uses."""
    path, notebook = path.absolute(), read_raw(path)
    files = {path.name: path.read_bytes()}
    is_otter = otter.is_otter(notebook)
    # nbgrader's own layout is source/ASSIGNMENT/NOTEBOOK, and it releases that whole folder.
    in_course = not is_otter and path.parent.parent.name == "source"
    homes = [path.parent, *(path.parents[2:3] if in_course else ()), Path.cwd()]
    config = next((h / nbgrader.CONFIG for h in homes if (h / nbgrader.CONFIG).is_file()), None)
    source, written = read_source(path, config)
    if not is_otter:
        settings = nbgrader.read_settings(config) if config else {}
        if kept := [f"c.{k} = {v!r}\n" for k, v in settings.items() if k in nbgrader.DEFAULTS]:
            files[nbgrader.CONFIG] = "".join(["c = get_config()\n", *kept]).encode()
    else:
        settings = {k: value for k, (value, _) in otter.read_settings(notebook, path).items()}
        files |= named_files(path.parent, filter(None, [settings.get("config_file")]))
    remarks = [*source.remarks, *slips(source, notebook)]
    if has_autotests(source):
        if found := [home / TEMPLATES for home in homes if (home / TEMPLATES).is_file()]:
            files[TEMPLATES] = found[0].read_bytes()
        else:
            remarks.append(
                f"No {TEMPLATES} was found, so AUTOTEST compares types and printed values."
            )
    declared = named_files(path.parent, (*source.files, *source.grader_files))
    theirs = [str(name) for name in settings.get("student_files") or ()]
    taken = {*files, *declared, *theirs, *_OURS}
    beside = neighbours(path.parent, source, everything=in_course)
    used = sorted(set(beside) - taken)
    hidden = [name for name in hidden_files(path.parent, source, beside) if name in used]
    files |= declared | named_files(path.parent, used)
    files |= {f"solution/{name}": data for name, data in named_files(path.parent, theirs).items()}
    packages = _requirements(path, source, settings, files)
    remarks += obstacles(source, files)
    remarks += [
        f"{line} is needed, and is not installed here."
        for line in packages
        if not _is_installed(line)
    ]
    others = [p.name for p in sorted(path.parent.glob("*.ipynb")) if in_course and p != path]
    remarks += [f"{name} is left out: import it as an assignment of its own." for name in others]
    files["assignment.toml"] = _settings(source, settings, packages, used, hidden).encode()
    remarks.sort(key=lambda text: int(cell[1]) if (cell := re.match(r"cell (\d+)", text)) else 1e9)
    return Imported(files, source, written, remarks)


def _requirements(
    path: Path, source: Source, settings: dict[str, Any], files: dict[str, bytes]
) -> list[str]:
    """What otter's settings list, and then each other package that the code imports."""
    listed = settings.get("requirements") or []
    if not isinstance(listed, list):
        (text,) = named_files(path.parent, [str(listed)]).values()
        listed = [line.partition(" #")[0].strip() for line in decode(text).split("\n")]
    lines = [x for x in map(str, listed) if x[:1].isalnum() and package_name(x) not in _OLD_TOOLS]
    code = [text for _, text in pieces(source)]
    code += [decode(data) for name, data in files.items() if name.endswith(".py")]
    modules = {name.partition(".")[0] for t in code for name in imported(read_cell("", t)[0])}
    own = {part.removesuffix(".py") for name in files for part in name.split("/")}
    own |= {name for text in code for name in re.findall(r"%%writefile +(\w+)\.py", text)}
    known = {*map(package_name, lines)}
    needed = {_PACKAGES.get(name, name) for name in modules - _PROVIDED - own}
    return lines + sorted(name for name in needed if package_name(name) not in known)


def _is_installed(requirement: str) -> bool:
    modules = {package: module for module, package in _PACKAGES.items() if package != "matplotlib"}
    return bool(find_spec(modules.get(requirement) or module_of(requirement)))


def _settings(
    source: Source,
    settings: dict[str, Any],
    packages: list[str],
    used: list[str],
    hidden: list[str],
) -> str:
    def toml(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    texts = (cell.text for cell in source.cells if cell.kind == "markdown")
    heading = re.search(r"(?m)^# +(.+)", next(texts, ""))
    title = heading[1].strip() if heading else settings.get("name") or Path(source.file).stem
    timeout = settings.get("Execute.timeout", settings.get("ExecutePreprocessor.timeout"))
    seconds = min(timeout, 86_400) if isinstance(timeout, int) and timeout > 0 else _SECONDS
    theirs = [str(name) for name in settings.get("student_files") or ()]
    artifacts = [name for name in theirs if not name.endswith((".py", ".ipynb"))]
    lines = [
        f"title = {toml(str(title))}",
        f"files = {toml([source.file, *(name for name in theirs if name not in artifacts)])}",
        *[f"artifacts = {toml(artifacts)}"] * bool(artifacts),
        *[f"requirements = {toml(packages)}"] * bool(packages),
        "",
        "[notebook]",
        f"files = {toml([name for name in used if name not in hidden])}  # students get these",
        *[f"grader_files = {toml(hidden)}  # only grading does"] * bool(hidden),
        "",
        "[limits]",
        f"seconds = {seconds}  # for one statement, or one test",
        f"memory_mb = {_MEMORY_MB}",
        *[f"total_seconds = {min(10 * seconds, 86_400)}"] * (seconds > 54),
    ]
    return "\n".join(lines) + "\n"
