import os
import shutil
import subprocess
import sys

import mlgrade

RENDER = "from mlgrade.report.html import render; print(render('trial.html', name='<'))"


def test_a_compiled_template_is_kept_where_it_can_be_and_never_outlives_its_source(tmp_path):
    litter = shutil.ignore_patterns("__pycache__")
    html = shutil.copytree(mlgrade.__path__[0], tmp_path / "mlgrade", ignore=litter) / "report/html"

    def rendered(template):
        (html / "templates/trial.html").write_text(template, encoding="utf-8")
        env = {**os.environ, "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", RENDER], env=env, text=True).strip()

    assert rendered("a {{ name }}") == "a &lt;"
    assert len(list(html.glob("__pycache__/*.jinja"))) == 1
    assert rendered("b {{ name }}") == "b &lt;"
    for style in ("old", "new"):
        (html / "templates/trial.css").write_text(style, encoding="utf-8")
        assert rendered("{{ 'trial.css' | asset }}") == style
    shutil.rmtree(html / "__pycache__")
    (html / "__pycache__").touch()  # so that nothing can be kept, even by root
    assert rendered("c {{ name }}") == "c &lt;"
