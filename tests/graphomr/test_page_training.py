"""The pages that the symbol network learns from, and a short run of each trainer."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest

import xunpu
from fixtures import pages
from graphomr.detect.network import IN_8_BITS, WEIGHTS
from graphomr.page.straighten import straighten
from graphomr.symbols import KINDS, LOWEST_STEP
from xunpu import fonts
from xunpu.inference import Network

pytest.importorskip("torch")

from graphomr.training import train
from graphomr.training.cyrillic import train as cyrillic
from graphomr.training.doubts import train as doubts
from graphomr.training.labels import COLUMN
from graphomr.training.scanned.editions import Scan
from graphomr.training.scanned.labelling import label_scan
from graphomr.training.sources import pages_wanted
from graphomr.training.synthetic.fonts import Fonts
from graphomr.training.synthetic.pages import engrave_page, engrave_pages
from xunpu.training.corpus import prepare_each
from xunpu.training.loop import Run


def heads_of(symbols):
    return symbols[[KINDS[int(kind)][0] == "head" for kind in symbols[:, COLUMN["kind"]]]]


@pytest.fixture
def data(minuet, tmp_path):
    """Corpora of one scanned page."""
    folder = tmp_path / "data"
    tables = {
        "omr/train/pages.tsv": "work\tpdf_page\nminuet\t1\n",
        "omr/dev/index.tsv": "work\n",
        "piano/index.tsv": "archive\n",
    }
    for name, text in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    xunpu.write(minuet, folder / "omr/train/minuet.pdf")
    shutil.copy(pages.FOLDER / "minuet.krn", folder / "omr/train")
    return folder


def scan_in(data, **options):
    return Scan(data / "omr/train/minuet.pdf", 1, (data / "omr/train/minuet.krn",), **options)


@pytest.mark.parametrize("seed", range(4))
def test_an_engraved_pages_black_heads_are_labelled_on_their_ink(minuet, seed):
    page = engrave_page(minuet, Fonts(), np.random.default_rng(seed))
    heads = heads_of(page["symbols"])
    xs, ys = heads[heads[:, COLUMN["kind"]] == KINDS.index(("head", "black")), :2].astype(int).T
    assert len(xs) > 30
    assert np.mean(page["ink"][ys, xs] > 128) > 0.95


def test_a_scan_is_labelled_with_the_steps_of_its_transcription(minuet, data):
    found = heads_of(label_scan(scan_in(data))["0/symbols"])[:, COLUMN["step"]] + LOWEST_STEP
    wanted = Counter(head.step for bar in scan_in(data).written() for head in bar.heads)
    assert not Counter(found.tolist()) - wanted
    assert len(found) > 0.95 * wanted.total()


def test_a_page_of_a_withheld_work_is_not_labelled(data):
    with pytest.raises(xunpu.InputError, match="measured on"):
        label_scan(scan_in(data, withheld=scan_in(data).transcriptions))


def test_no_work_that_is_measured_on_is_engraved(data, tmp_path):
    (data / "omr/dev/index.tsv").write_text("work\nmozart/k545\n")
    works = {"mozart/k545": "train", "x/ave-maria": "train", "x/y": "test", "x/z": "train"}
    rows = [f"lieder\t{work}\t{work}\t{split}\tsolo\t" for work, split in works.items()]
    (data / "piano/index.tsv").write_text(
        "\n".join(["archive\tpath\twork\tsplit\tkind\tuse", *rows])
    )
    (tmp_path / "piano").mkdir()
    (tmp_path / "piano/lieder.unpacked").touch()
    assert [path.name for path in pages_wanted(data, tmp_path)] == ["z"]


def test_training_goes_on_from_the_shipped_weights(data, tmp_path):
    folder, said = tmp_path / "runs/omr", []
    train.prepare(data, folder, said.append)
    jobs = [(name, (pages.FOLDER / f"{name}.krn", 1, Fonts())) for name in ("minuet", "melody")]
    prepare_each([*jobs, ("again", jobs[0][1])], engrave_pages, folder / "synthetic", said.append)
    train.train(Run(folder, 1e-9, said.append, start_from=WEIGHTS))
    step = json.loads((WEIGHTS / "training.json").read_text())["step"]
    assert said[-1].startswith(f"step {step + 1},")
    assert float(said[-1].rpartition("val=")[2]) < 5  # an untrained network has over 15
    assert_same_symbols(folder / "weights")


def test_the_shipped_8_bits_are_those_of_the_shipped_weights():
    assert_same_symbols(WEIGHTS)


def assert_same_symbols(folder):
    ink = straighten(pages.page("minuet", "blurred")).ink[None, None, :512] / np.float32(255)
    exact, rounded = (
        Network(folder / name)(ink=ink, threshold=np.array(0.5, np.float32))
        for name in ("symbols.onnx", IN_8_BITS)
    )
    assert len(rounded["peaks"]) == pytest.approx(len(exact["peaks"]), rel=0.03)
    differences = np.abs(exact["masks"].astype(int) - rounded["masks"])[exact["masks"] > 64]
    assert differences.mean() < 6


def test_doubts_fitted_to_a_page_without_errors_expect_none(data, tmp_path, monkeypatch):
    monkeypatch.setattr("graphomr.training.doubts.pages._SPOILT", 0)
    doubts.prepare(data, tmp_path, print)
    (tmp_path / "weights").mkdir()
    doubts.train(Run(tmp_path, 1, print))
    fitted = json.loads((tmp_path / "weights/doubts.json").read_text())
    assert fitted["bias"] < -2
    assert (
        fitted["weights"].keys()
        == json.loads((WEIGHTS / "doubts.json").read_text())["weights"].keys()
    )


def test_the_shipped_cyrillic_reader_reads_newly_set_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(cyrillic, "_FILES", 2)
    monkeypatch.setattr(cyrillic, "_LINES_A_FILE", 40)
    said = []
    cyrillic.prepare(tmp_path, tmp_path, said.append, sorted(fonts.FOLDER.glob("*.ttf")))
    cyrillic.train(Run(tmp_path, 1e-9, said.append, start_from=WEIGHTS, steps=10**6))
    assert float(said[-1].rpartition("val=")[2]) < 0.5  # nats a letter; guessing takes 4
    assert (tmp_path / "weights/cyrillic/reader.onnx").exists()
