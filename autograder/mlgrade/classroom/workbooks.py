"""Workbooks, read and written. Their libraries are imported only when one is needed."""

import io
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from mlgrade.errors import StaffError
from mlgrade.files import write_atomic

SUFFIXES = (".xlsx", ".xls", ".ods")
Cell = str | float | None


def is_workbook(data: bytes) -> bool:
    """By its content, since some systems call a text file '.xls'."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(path: Path, data: bytes) -> dict[str, list[list[str]]]:
    """Each sheet's cells as text, from A1 on. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {name: book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names}
    except CalamineError:
        raise StaffError(
            f"{path} is damaged, has a password or is no {', '.join(SUFFIXES)} workbook. "
            "Save it from the spreadsheet as 'CSV UTF-8'."
        ) from None
    return {name: [list(map(_text, row)) for row in rows] for name, rows in sheets.items()}


def _text(value: object) -> str:
    if not isinstance(value, float):
        return str(value)
    # 15 digits are all that a spreadsheet keeps, so a longer id shows up as rounded. The zero
    # keeps 1.125 from looking like 1125 with a thousands separator.
    text = f"{value:.15G}"
    return text + "0" if text[-4:-3] == "." else text


def write_workbook(path: Path, sheets: Mapping[str, Sequence[Sequence[Cell]]]) -> None:
    """Each sheet starts with its header. Text stays text, whatever it looks like."""
    from xlsxwriter import Workbook

    out = io.BytesIO()
    with Workbook(out, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # equal grades, equal bytes
        bold = book.add_format({"bold": True})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 1)
            sheet.set_row(0, None, bold)
            for column, cells in enumerate(zip(*rows, strict=True)):
                longest = max(len(cell) for cell in cells if isinstance(cell, str))
                sheet.set_column(column, column, min(longest, 40) + 2)
                for row, cell in enumerate(cells):
                    if isinstance(cell, int | float):
                        sheet.write_number(row, column, round(cell, 6))
                    elif cell:
                        sheet.write_string(row, column, cell.encode(errors="replace").decode())
    write_atomic(path, out.getvalue())
