"""A piece's analysis, with the user's corrections."""

from dataclasses import asdict

from cli.studio.database import Json
from cli.studio.pieces.workbench import Piece
from structure import last_boundary
from structure.report.text import summary
from xunpu import annotate


def analysis_view(piece: Piece) -> Json:
    analysis = piece.analysis()
    return {
        "summary": summary(piece.score, analysis),
        "sections": list(map(asdict, analysis.sections)),
        "boundaries": list(map(asdict, analysis.boundaries)),
        "last_boundary": last_boundary(piece.score, analysis).after,
        "harmony": [
            {
                "measure": h.measure,
                "onset": str(h.onset),
                "key": h.key.in_words,
                "numeral": h.numeral,
            }
            for h in analysis.harmony
        ],
        # The page engraves a bar again when these change.
        "labels": [
            " ".join(f"{d.onset} {d.text}" for d in measure.directions if d.is_analysis)
            for measure in annotate(piece.score, analysis).measures
        ],
    }
