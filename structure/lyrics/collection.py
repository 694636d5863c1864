"""Collections of texts, from a table or a folder."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from xunpu import InputError, limits
from xunpu.reporting.tables import has_columns, read_sheet, read_text


@dataclass(frozen=True)
class Text:
    id: str
    text: str  # a line break or " / " ends a line
    title: str = ""  # shown, but not searched


def read_collection(path: Path, name: str = "") -> list[Text]:
    """A table with the columns `id` and `text`, a folder of .txt files, or one of them.

    A file's id is its path in the folder; a single file's is `name`, or else its own.
    """
    if path.is_dir():
        files = sorted(f for f in path.rglob("[!.]*") if f.suffix.lower() == ".txt" and f.is_file())
        texts = [
            Text(file.relative_to(path).as_posix(), read_text(file))
            for file in files
            if file.stat().st_size
        ]
    elif path.suffix.lower() == ".txt" and not has_columns(path, ("id", "text")):
        texts = [Text(name or path.name, read_text(path))]
    else:
        rows = read_sheet(path, ("id", "text"))
        texts = [Text(row["id"], row["text"], row.get("title", "")) for row in rows]
    if not any(text.text.strip() for text in texts):
        raise InputError(f"{path} holds no texts")
    if len(texts) > limits.TEXTS:
        raise InputError(f"{path} has more than {limits.TEXTS:,} texts, which is the limit")
    commonest, count = Counter(text.id for text in texts).most_common(1)[0]
    if count > 1:
        raise InputError(f"in {path}, {count} texts have the id {commonest!r}")
    return texts
