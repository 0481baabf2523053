"""Tables: read as people save them, and written so that a spreadsheet runs nothing."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from mlgrade.classroom.workbooks import is_workbook, read_sheets
from mlgrade.errors import StaffError
from mlgrade.text import decode

_TITLE_ROWS = 30  # how many rows with text may stand above the header
_END = "end of the table"


class Row(Struct, frozen=True):
    number: int  # as a spreadsheet shows it
    cells: tuple[str, ...]  # one for each column of the header

    def get(self, column: int | None) -> str:
        return "" if column is None else self.cells[column]


class Table(Struct, frozen=True):
    path: Path
    header: tuple[str, ...]
    rows: tuple[Row, ...]  # without the blank ones
    delimiter: str
    bom: bool
    notes: tuple[str, ...] = ()  # what the file holds beside this table

    def columns(self, *titles: str) -> list[int]:
        """Where the columns with these titles are, in the order of `titles`."""
        keys = [squash(title) for title in self.header]
        return [i for title in map(squash, titles) for i, key in enumerate(keys) if key == title]

    def column(self, *titles: str) -> int | None:
        return next(iter(self.columns(*titles)), None)


def words(text: str) -> list[str]:
    """The runs of letters and digits, without case or accents."""
    plain = unicodedata.normalize("NFKD", text).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in plain if not unicodedata.combining(c)))


def squash(text: str) -> str:
    return "".join(words(text))


def read_table(path: Path, titles: Iterable[str], needs: str) -> Table:
    """The table under the row that holds the most of `titles`; `needs` names them in an error.

    A header that comes round again, where two files were pasted together, is left out.
    """
    above, header, table = _read(path, titles, needs)
    table = _fitted(table)
    notes = table.notes
    if unread := [row for row in above if _is_wide(row)]:
        notes += (
            f"{path.name}: nothing above the header in row {header.number} was read. If row "
            f"{unread[0].number} is a student's, move the header back to the top.",
        )
    return replace(table, rows=tuple(r for r in table.rows if r.cells != table.header), notes=notes)


def read_stacked(path: Path, titles: Sequence[str], needs: str) -> tuple[list[Row], list[Table]]:
    """The rows above the first header, and the tables that were pasted one below another.

    Every header has the first of `titles`.
    """
    above, best, table = _read(path, titles, needs)
    key = titles[0]
    position = table.column(key)

    def is_header(row: Row) -> bool:
        cells = [cell.casefold() for cell in row.cells]
        if row.number <= best.number:
            return row is best or (key in cells and _is_wide(row))
        return key in cells and (cells.index(key) == position or titles[1] in cells)

    rows = [*above, best, *table.rows]
    starts = [i for i, row in enumerate(rows) if is_header(row)]
    return rows[: starts[0]], [
        _fitted(replace(table, header=rows[start].cells, rows=tuple(rows[start + 1 : end])))
        for start, end in pairwise([*starts, len(rows)])
    ]


def _is_wide(row: Row) -> bool:
    """Whether it holds more than a title would."""
    return sum(map(bool, row.cells)) > 1


def _read(path: Path, titles: Iterable[str], needs: str) -> tuple[list[Row], Row, Table]:
    """The rows above the best header, that header, and its table, whose rows may be ragged."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise StaffError(f"Cannot read {path}: {error.strerror}.") from None
    wanted = {squash(title) for title in titles}
    header, table = (_from_workbook if is_workbook(data) else _from_text)(path, data, wanted, needs)
    above = [row for row in table.rows if row.number < header.number]
    return above, header, replace(table, rows=table.rows[len(above) + 1 :])


def _from_text(path: Path, data: bytes, wanted: set[str], needs: str) -> tuple[Row, Table]:
    # Files that were joined end to end each bring their byte-order mark.
    text = decode(data).replace("\r", "\n").replace("\n\ufeff", "\n")
    delimiters = ",;\t|"
    if declared := re.match(r'"?sep=(.)"?[,;\t ]*\n', text, re.IGNORECASE):
        delimiters, text = declared[1] + delimiters, text[declared.end() :]
    if not text.strip():
        raise StaffError(f"{path} is empty. It needs a header row with {needs}.")
    readings = {delimiter: _split(text, delimiter) for delimiter in delimiters}
    delimiter, header = _header(path, {d: rows[:-1] for d, rows in readings.items()}, wanted, needs)
    *rows, last = readings[delimiter]
    if last.cells != (_END,):
        raise StaffError(f'{path}, row {last.number}: a quotation mark (") is never closed.')
    bom = data.startswith(b"\xef\xbb\xbf")
    return header, Table(path, header.cells, tuple(rows), delimiter, bom)


def _from_workbook(path: Path, data: bytes, wanted: set[str], needs: str) -> tuple[Row, Table]:
    sheets = {
        name: [Row(n, _cleaned(raw)) for n, raw in enumerate(rows, 1) if "".join(raw).strip()]
        for name, rows in read_sheets(path, data).items()
    }
    sheet, header = _header(path, sheets, wanted, needs)
    width = max(len(row.cells) for row in sheets[sheet])
    header, *rows = (_padded(row, width) for row in (header, *sheets[sheet]))
    others = ", ".join(f"'{name}'" for name in sheets if name != sheet and sheets[name])
    notes = (f"Read the sheet '{sheet}' of {path.name}, and not {others}.",) if others else ()
    return header, Table(path, header.cells, tuple(rows), ",", False, notes)


def _fitted(table: Table) -> Table:
    """With one cell in each row for each column of the header."""
    width, delimiter = len(table.header), table.delimiter
    if shifted := _shifted(table.rows, width, delimiter):
        raise StaffError(
            f"{table.path}, row {', '.join(str(row.number) for row in shifted[:10])}: more cells "
            f"than the header has. Put quotes around a name or a number that holds {delimiter!r}."
        )
    return replace(table, rows=tuple(_padded(row, width) for row in table.rows))


def _padded(row: Row, width: int) -> Row:
    return Row(row.number, (row.cells + ("",) * width)[:width])


def _header(
    path: Path, readings: dict[str, list[Row]], wanted: set[str], needs: str
) -> tuple[str, Row]:
    """The best header row, and the reading that has it: a delimiter, or a workbook's sheet."""

    def fit(row: Row) -> int:
        return len(wanted.intersection(map(squash, row.cells)))

    heads = [(name, row) for name, rows in readings.items() for row in rows[:_TITLE_ROWS]]
    best = max(heads, key=lambda head: (fit(head[1]), -head[1].number), default=None)
    if best is None or not fit(best[1]):
        raise StaffError(f"{path} has no header row with {needs}.")
    return best


def _split(text: str, delimiter: str) -> list[Row]:
    """The rows that hold anything, then `_END`, unless an open quote has swallowed it."""
    lines = io.StringIO(text.replace("\0", "") + "\n" + _END)
    rows: list[Row] = []
    try:
        for number, raw in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True)):
            if any(cells := _cleaned(raw)):
                rows.append(Row(number + 1, cells))
    except csv.Error:  # a cell past the csv module's size limit, which is an open quote's doing
        rows.append(Row(rows[-1].number + 1 if rows else 1, ()))
    return rows


def _cleaned(cells: list[str]) -> tuple[str, ...]:
    return tuple(map(_clean, cells))


def _clean(cell: str) -> str:
    """A cell's text, without padding and without the guards that keep it from being a formula."""
    cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ")
    cell = cell.strip().strip("\ufeff\u200b\u200e\u200f").strip()
    if cell.startswith('="') and cell.endswith('"'):
        return cell[2:-1].replace('""', '"')
    return re.sub(r"(^|;\s*)'(?=[-=+@\d])", r"\1", cell) if "'" in cell else cell


def _shifted(rows: Sequence[Row], width: int, delimiter: str) -> list[Row]:
    """The rows that an unquoted delimiter has pushed to the right."""
    # Spare empty cells are harmless, unless other rows lack them and '3,5' could be the cause.
    suspect = delimiter == "," and any(len(row.cells) == width for row in rows)
    return [
        row
        for row in rows
        if any(row.cells[width:])
        or (
            suspect
            and len(row.cells) > width
            and any(a.isdigit() and b.isdigit() for a, b in pairwise(row.cells))
        )
    ]


def parse_number(text: str) -> float | None:
    """A number with a decimal point or a decimal comma; None for anything else."""
    plain = unicodedata.normalize("NFKC", text).replace(",", ".").replace("−", "-")
    pattern = r"[-+]?(\d+\.?\d*|\.\d+)([Ee][-+]\d\d)?"
    return float(plain) if re.fullmatch(pattern, plain) else None


def format_number(value: float, places: int = 6) -> str:
    return f"{round(value, places) + 0.0:.{places}f}".rstrip("0").rstrip(".")


def as_text(cell: str) -> str:
    """The cell, with an apostrophe wherever a spreadsheet could start a formula."""
    if cell == "-" or re.fullmatch(r"-\d+([.,]\d+)?", cell):
        return cell
    # After a semicolon too: that is where a spreadsheet in a decimal-comma locale splits a line.
    return re.sub(r"(^|;)(?=\s*[-=+@])", r"\1'", cell.replace("\t", " ").replace("\0", ""))


def format_table(
    rows: Iterable[Iterable[str | float | None]],
    *,
    delimiter: str = ",",
    bom: bool = False,
    guard: Callable[[str], str] = as_text,
) -> str:
    def show(cell: str | float | None) -> str:
        return "" if cell is None else guard(cell) if isinstance(cell, str) else format_number(cell)

    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(map(show, row) for row in rows)
    return ("\ufeff" if bom else "") + out.getvalue()
