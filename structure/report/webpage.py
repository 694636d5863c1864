"""The analysis as one web page that needs no other file."""

from dataclasses import astuple
from html import escape

from structure.model.evidence import Evidence
from structure.report.plots import draw_plots
from structure.report.text import phrases, summary
from xunpu.engraving import engrave
from xunpu.reporting.drawing import as_picture, draw_timeline
from xunpu.score import Score
from xunpu.score.analysis import Analysis
from xunpu.score.annotate import annotate

_STYLE = """
body { font: 17px/1.4 Georgia, serif; max-width: 62em; margin: 2em auto; padding: 0 1em }
img { width: 100% } table { border-collapse: collapse; font-size: 15px }
td, th { text-align: left; vertical-align: top; padding: .3em .6em; border-top: 1px solid #ccc }
"""
_HEADINGS = ("Section", "Bars", "Key", "Cadence", "Phrase end", "Chords")


def _row(tag: str, cells: tuple[str, ...]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def as_html(score: Score, analysis: Analysis, evidence: Evidence) -> str:
    title = escape(score.title or "Analysis")
    pages = engrave(annotate(score, analysis, legend=True))
    return "\n".join(
        [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>',
            f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>',
            f"<h1>{title}</h1><p>{escape(score.composer)}</p>",
            f"<p>{escape(summary(score, analysis))}</p>",
            "<p>This analysis was made by a model. Percentages say how sure it is.</p>",
            "<h2>Form</h2>"
            + as_picture(
                draw_timeline(analysis, [m.number for m in score.measures]), "Sections and keys"
            ),
            "<h2>Phrases</h2><table>" + _row("th", _HEADINGS),
            *(_row("td", astuple(phrase)) for phrase in phrases(score, analysis)),
            "</table><h2>Score</h2>",
            *(as_picture(page, "Annotated score") for page in pages),
            "<h2>Evidence</h2>"
            + as_picture(draw_plots(score, analysis, evidence), "The model's evidence"),
            "</html>",
        ]
    )
