"""Text files and tables as people save them, and tables that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from xunpu import limits
from xunpu.errors import InputError
from xunpu.files import Row, read_input

_ENCODINGS = ["utf_16", "utf_32", "gb18030", "big5", "cp1252"]
_HEADER_WITHIN = 20  # lines
csv.field_size_limit(limits.SCORE_BYTES)


def read_text(path: Path) -> str:
    """With its lines ending in "\\n"."""
    from charset_normalizer import from_bytes

    data = read_input(path, limits.SCORE_BYTES)
    # Other encodings hardly ever pass for UTF-8, but for UTF-16 and UTF-32, which have zeros.
    is_utf_8 = b"\0" not in data and data.decode(errors="ignore").encode() == data
    found = (
        data.decode()
        if is_utf_8
        else from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5).best()
    )
    if not found:
        raise InputError(f"cannot read {path}: it is not text, or not in UTF-8")
    return re.sub(r"\r\n?", "\n", str(found).lstrip("\ufeff"))


def _header(lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The first line that names `columns`: its index, delimiter, and names in lower case."""
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in "\t,;":
            names = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter))]
            if set(columns) <= set(names):
                return index, delimiter, names
    return None


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    return bool(_header(read_text(path).split("\n"), columns))


def read_sheet(path: Path, columns: Sequence[str]) -> list[Row]:
    """The rows that hold anything, by the header's names."""
    lines = read_text(path).split("\n")
    if not (header := _header(lines, columns)):
        raise InputError(f"{path} has no header row with the columns {' and '.join(columns)}")
    index, delimiter, names = header
    rows = _rows(path, lines[index + 1 :], delimiter, len(names))
    return [dict(zip(names, row, strict=True)) for row in rows if any(row)]


def _rows(path: Path, lines: list[str], delimiter: str, width: int) -> Iterable[list[str]]:
    # Between tabs, quotation marks are often just text, and need not pair up.
    if delimiter == "\t" and all(line.count("\t") == width - 1 for line in lines if line.strip()):
        rows: Iterable[list[str]] = (list(map(_unquoted, line.split("\t"))) for line in lines)
    else:
        rows = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, strict=True)
    try:
        for row in rows:
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"in {path}, the row {row[0][:20]!r} has more cells than the header"
                )
            yield [cell.replace("\xa0", " ").strip() for cell in (*row, *[""] * width)][:width]
    except csv.Error as error:
        raise InputError(f"in {path}, a cell's quotation marks don't pair up") from error


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', cell) else cell


def inert(cell: object) -> object:
    """Text that a spreadsheet would take for a formula gets the apostrophe that says otherwise."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def write_csv(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    file.write("\ufeff")  # which makes Excel read UTF-8
    csv.writer(file).writerow(header)
    csv.writer(file).writerows(map(inert, row) for row in rows)


def as_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    write_csv(text := io.StringIO(), header, rows)
    return text.getvalue()
