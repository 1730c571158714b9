"""Tables as spreadsheets save them, and as they can safely open them."""

import csv
import io
import math
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count
from pathlib import Path
from typing import TypeVar

import numpy as np

from engine.errors import InputError

Value = TypeVar("Value")
_HEADER_WITHIN = 20  # rows; a title may stand above the header
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        cell = self.cells.get(column, "")
        return (
            cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell
        )  # as `encode_table` guards it

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}")

    def required(self, column: str) -> str:
        if not self[column]:
            raise self.error(f"'{column}' is empty")
        return self[column]

    def number(self, column: str) -> float:
        """With a decimal point or a decimal comma."""
        if re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", self.required(column)):
            return float(self[column].replace(",", "."))
        raise self.error(f"'{column}' must be a number, not '{self[column]}'")

    def integer(self, column: str) -> int:
        if match := re.fullmatch(r"([+-]?\d+)([.,]00?)?", self.required(column)):
            return int(match[1])
        raise self.error(f"'{column}' must be a whole number, not '{self[column]}'")


@dataclass(frozen=True)
class Sheet:
    path: Path
    names: list[str]
    lines: list[int]
    cells: list[str]  # row after row: a list for each row would keep the garbage collector busy

    def row(self, index: int) -> Row:
        cells = map(str.strip, self.cells[index * len(self.names) : (index + 1) * len(self.names)])
        return Row(self.path, self.lines[index], dict(zip(self.names, cells, strict=True)))

    def keeping(self, rows: np.ndarray) -> "Sheet":
        """`rows` has a truth value for each row."""
        cells = compress(self.cells, rows.repeat(len(self.names)).tolist())
        return replace(self, lines=list(compress(self.lines, rows.tolist())), cells=list(cells))

    def distinct(self, name: str, read: Callable[[Row, str], Value]) -> tuple[list[Value], np.ndarray]:
        """A column's distinct cells, each read once, and for each row the index of its own among them."""
        cells = self.cells[self.names.index(name) :: len(self.names)]
        first: dict[str, int] = {}
        first_rows = np.fromiter(map(first.setdefault, cells, count()), np.intp, len(cells))
        values = [
            read(Row(self.path, self.lines[at], {name: cell.strip()}), name) for cell, at in first.items()
        ]
        ranks = np.cumsum(first_rows == np.arange(len(cells))) - 1
        return values, ranks[first_rows]

    def column(self, name: str, read: Callable[[Row, str], float]) -> np.ndarray:
        values, index = self.distinct(name, read)
        return np.array(values)[index]


def name_key(name: str) -> str:
    """The same for names that differ only as typing and spreadsheets make them differ."""
    plain = " ".join(unicodedata.normalize("NFKC", name).replace("\0", "").casefold().split()).rstrip(".")
    return re.sub(r"^(\d+)[.,]0+$", r"\1", plain)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: it is not UTF-8 text; save it with the encoding UTF-8") from error


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


Lines = Iterator[tuple[int, list[str]]]


def _csv_lines(path: Path, text: str, delimiter: str) -> Lines:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}") from error


def _workbook_lines(path: Path) -> Lines:
    import openpyxl  # slow to import

    try:
        rows = list(openpyxl.load_workbook(path, data_only=True).worksheets[0].values)
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be read as a workbook: {error}") from error
    return enumerate((["" if cell is None else str(cell) for cell in row] for row in rows), 1)


def read_sheet(path: Path, required: Sequence[str], aliases: dict[str, str] | None = None) -> Sheet:
    """The rows below the first one that names the required columns, in lower case with underscores."""
    if path.suffix.lower() == ".xlsx":
        readings = [_workbook_lines(path)]
    else:
        text = read_text(path)
        readings = [_csv_lines(path, text, delimiter) for delimiter in ",;\t|"]
    nearest = list(required)
    for lines in readings:
        for _, (_, cells) in zip(range(_HEADER_WITHIN), lines, strict=False):
            names = [_column_name(cell) for cell in cells]
            names = [
                (aliases or {}).get(name, name) if (aliases or {}).get(name) not in names else name
                for name in names
            ]
            missing = [name for name in required if name not in names]
            if not missing:
                return _sheet(path, names, lines, cells)
            nearest = min(nearest, missing, key=len)
    raise InputError(f"{path}: it has no column named {', '.join(nearest)}")


def _sheet(path: Path, names: list[str], lines: Lines, header: list[str]) -> Sheet:
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{path}: it has two columns named {twice[0]}")
    sheet, width = Sheet(path, names, [], []), len(names)
    for line, cells in lines:
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                raise InputError(f"{path}, line {line}: it has {len(cells)} cells under {width} column names")
            cells = (cells + [""] * width)[:width]
        if cells != header and (cells[0].strip() or "".join(cells).strip()):
            sheet.lines.append(line)
            sheet.cells.extend(cells)
    return sheet


def read_table(path: Path, required: Sequence[str], aliases: dict[str, str] | None = None) -> list[Row]:
    sheet = read_sheet(path, required, aliases)
    return [sheet.row(index) for index in range(len(sheet.lines))]


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    # A spreadsheet would run text that starts like a formula.
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def encode_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [_cell(value) for value in row] for row in (columns, *rows)
    )
    # Only a byte-order mark makes Excel read UTF-8; plain ASCII is better off without.
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig", errors="replace")
