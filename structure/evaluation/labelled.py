"""The scores and labels of the DCML and When in Rome theorists."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from xunpu.files import Row, read_table
from xunpu.reading import read
from xunpu.score import Score

# The source lacks key changes in these.
WRONGLY_KEYED = ("beethoven_piano_sonatas/07-1", "grieg_lyric_pieces/op68n06")
# Training never sees these four composers, so that they show how the network meets new ones.
UNSEEN_CORPORA = (
    "c_schumann_lieder",
    "rachmaninoff_piano",
    "tchaikovsky_seasons",
    "wf_bach_sonatas",
)
PHRASE_ENDS = ("}", "}{", "\\\\")


@dataclass(frozen=True)
class Labelled:
    name: str
    piece: Row
    score: Score
    labels: list[Row]
    sections: list[Row]

    @property
    def ends(self) -> set[int]:
        ends = {int(row["measure"]) for row in self.labels if row["phraseend"] in PHRASE_ENDS}
        return ends - {len(self.score.measures)}


def labelled_pieces(data: Path, is_wanted: Callable[[Row], bool]) -> Iterable[Labelled]:
    folder = data / "structure"
    form = read_table(folder / "form/when_in_rome.tsv")
    for piece in read_table(folder / "pieces.tsv"):
        if is_wanted(piece):
            name = f"{piece['corpus']}/{piece['piece']}"
            sections = [row for row in form if f"{row['corpus']}/{row['piece']}" == name]
            yield Labelled(
                name,
                piece,
                read(folder / f"scores/{name}.mxl"),
                read_table(folder / f"labels/{name}.tsv"),
                sections,
            )
