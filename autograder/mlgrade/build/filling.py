"""The text templates in kit_template/."""

from pathlib import Path

import jinja2


def fill(template: str, /, **values: object) -> str:
    """Nothing is escaped unless the template says so."""
    text = (Path(__file__).parent / "kit_template" / f"{template}.txt").read_text(encoding="utf-8")
    form: jinja2.Template = jinja2.Template(
        text, undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return form.render(values)
