"""Workbooks, read and written. Their libraries are imported only when one is needed."""

import io
import warnings
from collections.abc import Mapping, Sequence
from datetime import datetime, time
from pathlib import Path
from typing import Any

from mlgrade.errors import StaffError
from mlgrade.files import write_atomic

# Only the first can be read. The others are looked for too, to be refused and not missed.
SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
Cell = str | float | None


def is_workbook(data: bytes) -> bool:
    """By its content, since some systems call a text file '.xls'."""
    return data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read_sheets(path: Path, data: bytes) -> dict[str, list[list[str]]]:
    """Each sheet's cells as text, from A1 on. A formula gives the value that was saved with it."""
    from openpyxl.reader.excel import load_workbook

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and the like, which are not read
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size
            return {s.title: [list(map(_text, row)) for row in s.rows] for s in book.worksheets}
    except Exception:  # a damaged file fails in whichever of several parsers meets the damage
        raise StaffError(
            f"{path} is a zip or a workbook, but no .xlsx file that can be read. Save it from the "
            "spreadsheet as 'CSV UTF-8', or as .xlsx without a password."
        ) from None


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())  # its first moment is not what a bare date means
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if cell.number_format.endswith("%"):
        return f"{100 * value:.15G}%"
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
