"""Each kind of edit, from the page to the exported file."""

from dataclasses import replace

from playwright.sync_api import expect

from tests.cli.studio.acting import click, compose, keys, press
from tests.facts import kern, symbols, written
from xunpu import Metre
from xunpu.score.repeats import playing_order

AIR = ("4c 4d 4e 4f", "2g 2g", "4g 4e 4d 4e", "1c")


def test_notes_marks_and_words(opened, exported, from_text):
    page = opened(from_text(kern(*AIR)))
    keys(page, "ArrowRight 4 a ArrowUp + ArrowRight ArrowRight Delete")
    expect(page.locator("#selection")).to_contain_text("F4 quarter")
    keys(page, "a R PageDown T PageDown Shift+ArrowRight Shift+ArrowRight S")
    click(page, "Marks", "Crescendo")
    keys(page, "End")
    click(page, "Trill", "Fermata", "pp")
    keys(page, "c Home y")
    page.keyboard.type("Hal-le-lu jah\n")
    keys(page, "Home")
    page.get_by_label("Verse").select_option("2")
    page.keyboard.type("A-men\n")
    keys(page, "Home k")
    page.keyboard.type("C G7/B\n")
    keys(page, "W")
    page.keyboard.type("<dolce>\n")
    click(page, "Title and parts")
    for label, text in (("Title", "Air"), ("Composer", "Anon"), ("Name of part 1", "Alto")):
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Name of part 1").press("Enter")
    page.get_by_label("Instrument of part 1").select_option("Oboe")
    score = exported(page)
    first, second, third, last = score.measures
    assert [(str(n.pitch), n.duration, n.lyric) for n in first.notes] == [
        ("C4", 0.5, "Hal-"), ("D#4", 0.5, "le-"), ("D#4", 1, "lu"),
        ("F4", 1, "jah"), ("None", 1, ""),
    ]  # fmt: skip
    assert [n.verses for n in first.notes[:3]] == [("A-",), ("-men",), ()]
    assert [(n.tie_start, n.tie_stop) for n in second.notes] == [(True, False), (False, True)]
    assert [n.marks for n in third.notes] == [("slur-start",), (), ("slur-stop",), ()]
    assert [(d.onset, d.text) for d in third.directions] == [(0, "crescendo"), (2, "stop")]
    assert [set(n.marks) for n in last.notes] == [{"trill-mark", "fermata"}, set()]
    assert [d.text for d in last.directions] == ["pp"]
    said = {(d.onset, d.text) for d in first.directions}
    assert said == {
        (0, "C"),
        (0.5, "G7/B"),
        (0.5, "<dolce>"),
    }
    assert (score.title, score.composer) == ("Air", "Anon")
    assert (score.parts[0].name, score.parts[0].program) == ("Alto", 68)


def test_bars_barlines_and_signs(opened, exported, from_text):
    air = from_text(kern(*AIR))
    page = opened(air)
    keys(page, "ArrowRight J")
    expect(page.locator("#doubt")).to_contain_text("come to 8")
    keys(page, "ArrowRight ArrowRight ArrowRight ArrowRight |")
    expect(page.locator("#doubt")).to_have_text("No doubts.")
    click(page, "Bars", "Start a repeat")
    keys(page, "PageDown")
    click(page, "First ending", "End a repeat")
    keys(page, "PageDown")
    click(page, "Second ending", "Insert a bar after", "Second ending", "Double barline")
    keys(page, "Home I I Control+Delete")
    click(page, "Cut time")
    keys(page, "PageDown PageDown PageDown ArrowRight ArrowRight")
    click(page, "Bass clef")
    page.locator("#key").select_option("1 ♯")
    score = exported(page)
    assert [m.number for m in score.measures] == list("123456")
    assert written(score)[1:3] == written(air)[:2]
    assert playing_order(score.measures) == [0, 1, 2, 3, 2, 4, 5]
    assert (score.measures[5].ending, score.measures[5].barline) == ((2,), "light-light")
    assert {m.metre for m in score.measures} == {Metre(2, 2, "cut")}
    assert [str(n.pitch) for n in score.measures[3].notes] == ["G4", "E4", "F#2", "G2"]
    assert [(clef.sign, clef.onset) for clef in score.measures[3].clefs] == [("F", 2)]


def test_a_doubt_takes_one_key(opened, exported, from_text):
    page = opened(from_text(kern("1c", "2d 4e", "1f", "1g 4a", "1c")))
    keys(page, "n")
    expect(page.locator("#readings button").first).to_contain_text("D4 dotted half, not half")
    keys(page, "q")
    expect(page.locator("#doubt")).to_contain_text("Bar 4: its beats come to 5")
    keys(page, "Enter")
    expect(page.locator("#doubt")).to_have_text("No doubts.")
    assert [m.length for m in exported(page).measures] == [4, 4, 4, 5, 4]


def test_no_line_is_left_short_where_stretches_meet(opened, from_text):
    page = opened(from_text(kern(*AIR * 12)))
    press(page, "End", "Bar 48")
    expect(page.locator("#score g.measure")).to_have_count(48)
    widths = page.locator("#score g.system").evaluate_all("all => all.map(g => g.getBBox().width)")
    assert min(widths[:-1]) > 0.9 * max(widths)


def test_the_corrected_analysis_reaches_its_exports(opened, exported, minuet, from_text):
    page = opened(minuet)
    click(page, "Understand")
    press(page, "ArrowRight", "D5")
    page.get_by_label("Key of chord 1").select_option("Eb major")
    page.get_by_label("A phrase ends here").check()
    expect(page.locator("#reasons")).to_contain_text("your correction")
    for text in ("hello", "vii°7"):
        page.get_by_label("Numeral 1").fill(text)
        page.get_by_label("Numeral 1").press("Enter")
        if text == "hello":
            expect(page.get_by_role("alert")).to_contain_text("is not a numeral")
    first = exported(page, "Annotated MusicXML").measures[0]
    assert {d.text for d in first.directions if d.is_analysis} == {"Eb: viio7", "//"}
    assert b"Eb: viio7" in exported(page, "Report")
    page.get_by_role("link", name="Pieces").click()
    keys(opened(from_text(kern("1c"))), "ArrowRight R")
    expect(page.locator("#selection")).to_contain_text("whole rest")
    click(page, "Understand")
    expect(page.locator("#summary")).to_contain_text("cannot be analysed")


def test_a_tune_is_accompanied_and_written_again_to_another_chord(opened, exported, from_text):
    tune = replace(from_text(kern(*AIR)), title="Tune")
    page = opened(tune)
    click(page, "Continue", "Accompany")
    page.get_by_label("Chords", exact=True).fill("C | G | C G | C")
    compose(page, 1)
    expect(page.get_by_label("Chords of bar 3 in A")).to_have_value("C G")
    page.get_by_label("Chords of bar 2 in A").fill("Em")
    click(page, "Write A again")
    expect(page.get_by_label("Chords of bar 2 in B")).to_have_value("Em")
    click(page, "Accept B")
    score = exported(page)
    assert [text for _, _, text in symbols(score)] == ["C", "Em", "C", "G", "C"]
    assert [[n for n in bar if not n[0]] for bar in written(score)] == written(tune)
    assert all(any(n.part and n.pitch for n in measure.notes) for measure in score.measures)
