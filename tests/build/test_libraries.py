"""Assignments that need torch or pandas, from the template to each thing that a build makes."""

import subprocess
import sys

import pytest

from mlgrade.build.kit import kit_files
from mlgrade.build.libraries import container_notes, torch_requirements, unlisted_libraries
from mlgrade.cli.new import new
from mlgrade.runners.open_assignment import open_folder
from support.assignments import SECRET, by_name, grade_source, make_key
from support.gradescope import Container
from support.kits import as_student, write_folder


def started(tmp_path, template, file):
    pytest.importorskip(template)
    new(tmp_path / "hw", template=template)
    solution = (tmp_path / "hw/solution" / file).read_text(encoding="utf-8")
    return open_folder(tmp_path / "hw", SECRET), solution


def test_only_torch_is_taken_as_a_cpu_build_and_needs_a_larger_container(tmp_path):
    toml = 'requirements = ["Torch>=2.2", "torchvision", "torchmetrics", "pandas"]'
    heavy, light = make_key(tmp_path / "a", toml=toml), make_key(tmp_path / "b")
    assert torch_requirements(heavy.assignment) == ["Torch>=2.2", "torchvision"]
    assert ["3 GB" in note for note in container_notes(heavy.assignment)] == [True]
    assert not torch_requirements(light.assignment) + list(container_notes(light.assignment))


@pytest.mark.parametrize(("listed", "count"), [("", 1), ('"scipy"', 0), ('"scikit-learn"', 0)])
def test_a_library_that_gradescope_would_lack_is_pointed_out(tmp_path, listed, count):
    public = "def later():\n    from scipy import sparse\n"
    key = make_key(tmp_path, toml=f"requirements = [{listed}]", public=public)
    notes = list(unlisted_libraries(key.assignment))
    assert [note.startswith("public.py, line 2") for note in notes] == [True] * count


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux")
def test_the_kit_and_the_zip_of_a_torch_assignment_name_the_same_slip(tmp_path):
    key, solution = started(tmp_path, "torch", "network.py")
    work = solution.replace("    optimiser.zero_grad()\n", "").replace("self.first", "self.one")
    advice = key.assignment.questions[-1].mistakes[0].message
    kit = write_folder(tmp_path / "kit", kit_files(key))
    assert "\nimport torch\n" in (kit / "network.py").read_text(encoding="utf-8")
    write_folder(kit, {"network.py": work})
    assert as_student("check.py", cwd=kit).stdout.count(advice) == 1

    (root := tmp_path / "container").mkdir()
    results = Container(root, key).run({"network.py": work})
    assert (results["score"], advice in str(results)) == (16, True)
    assert (root / "source/torch.txt").read_bytes() == b"torch\n"
    subprocess.run(["bash", "-n", root / "source/setup.sh"], check=True)


@pytest.mark.slow
def test_a_wrong_frame_is_told_by_its_row_and_column(tmp_path, sandbox):
    key, solution = started(tmp_path, "pandas", "features.py")
    work = solution.replace('["mean", "max"])', '["max", "mean"]).iloc[::-1]')
    assert grade_source(key, sandbox, work).score == 20
    work = work.replace("iloc[::-1]", "pipe(lambda t: t.mask(t.eq(t.at['Oak', 'mean']), 0))")
    message = by_name(grade_source(key, sandbox, work))["town_prices"].checks[0].message
    assert {"Oak", "mean"} <= set(message.splitlines()[0].split("'"))
