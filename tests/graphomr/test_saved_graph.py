import json
from pathlib import Path

import pytest

import graphomr
import xunpu
from fixtures import pages
from graphomr.graph.storage import to_json
from tests.facts import written


@pytest.fixture(scope="module")
def result():
    return graphomr.recognize(pages.EXAMPLE)


@pytest.fixture
def content(result):
    return json.loads(to_json(result.graph))


def node_of(content, note):
    return next(node for node in content["nodes"] if node["id"] == note.id)


def test_a_saved_graph_decodes_to_the_same_score(result, tmp_path):
    (tmp_path / "graph.json").write_bytes(to_json(result.graph))
    assert graphomr.decode_graph(graphomr.load_graph(tmp_path / "graph.json")).score == result.score


def test_an_edit_changes_its_note_and_no_other(result, content, command):
    first = next(note for note in result.score.measures[0].notes if note.pitch)
    node_of(content, first)["readings"]["step"] = {"4": 1.0}
    Path("graph.json").write_text(json.dumps(content))
    assert command("omr", "graph.json", "-o", "edited.musicxml")[0] == 0
    edited = written(xunpu.read("edited.musicxml"))
    assert edited[0][0][4] == "B4"
    assert edited[1:] == written(result.score)[1:]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content.update(version=2), "version is 2"),
        (lambda content: content.pop("edges"), "'edges' is missing"),
        (lambda content: content["nodes"][-1].update(type="smudge"), "unknown type"),
        (lambda content: content["nodes"].clear(), "no notes"),
    ],
)
def test_a_spoiled_graph_is_refused_with_its_cause(spoil, cause, content, command):
    spoil(content)
    Path("graph.json").write_text(json.dumps(content))
    code, _, said = command("omr", "graph.json")
    assert (code, cause in said) == (1, True)
