"""The edits that the page can ask for. They are stored as JSON, so their fields are a format."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from cli.studio.pieces.edits.analysis import AnalysisEdit
from cli.studio.pieces.edits.bars import BarEdit
from cli.studio.pieces.edits.doubts import DoubtEdit
from cli.studio.pieces.edits.marks import MarkEdit
from cli.studio.pieces.edits.notes import NoteEdit

Edit = NoteEdit | MarkEdit | BarEdit | DoubtEdit | AnalysisEdit
EDITS: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="kind")])
