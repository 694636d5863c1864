"""Each kind of edit, from the page to the exported file."""

from dataclasses import replace

from playwright.sync_api import expect

import xunpu
from tests.cli.studio.acting import click, compose, keys, press, type_with_input_method
from tests.facts import kern, symbols, written
from xunpu import Metre
from xunpu.score.excerpts import excerpt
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


def test_graces_tuplets_voices_and_the_remaining_marks(opened, exported, from_text):
    page = opened(from_text(kern("4c 4d 4e 4f 4g", "4g 4a 4b 2cc", "1g", "1c")))
    keys(page, "ArrowRight / PageDown t ArrowRight t ArrowRight t PageDown v")
    expect(page.locator("#selection")).to_contain_text("voice 2: E4")
    page.locator("#voice").select_option("3")
    keys(page, "End")
    click(page, "Marks", "Pedal down", "Tremolo of 2")
    for kind, text in (("Metronome", "72"), ("Rehearsal mark", "B"), ("Dynamic", "rfz")):
        click(page, "Text", kind)
        page.keyboard.type(f"{text}\n")
    keys(page, "k")
    page.keyboard.type("F,C\n")
    first, second, third, last = exported(page).measures
    assert [bool(note.grace) for note in first.notes] == [True, False, False, False, False]
    assert [note.value.tuplet for note in second.notes] == [(3, 2), (3, 2), (3, 2), None]
    assert {(str(note.pitch), note.voice) for note in third.notes} == {("G4", 1), ("E4", 3)}
    assert last.notes[0].marks == ("tremolo-2",)
    assert {(d.onset, d.text) for d in last.directions} == {
        *((0, text) for text in ("start", "72", "B", "rfz", "F")),
        (2, "C"),
    }
    page.locator("#score g.dynam").click(force=True)
    expect(page.locator("#text")).to_have_value("rfz")
    keys(page, "Delete Enter")
    assert "dynamic" not in {d.kind for d in exported(page).measures[-1].directions}


def test_a_note_goes_to_the_other_staff_and_a_page_is_added(opened, exported, minuet, tmp_path):
    page = opened(minuet.until(3))
    keys(page, "ArrowRight m")
    expect(page.locator("#selection")).to_contain_text("staff 2, voice 1: D5")
    more = xunpu.write(excerpt(minuet, 3, 6), tmp_path / "page 2.musicxml")
    page.get_by_label("Add pages").set_input_files(more)
    expect(page.locator("#selection")).to_contain_text("Bar 3,")
    score = exported(page)
    assert [n.staff for n in score.measures[0].notes if str(n.pitch) == "D5"] == [2]
    assert written(score)[1:] == written(minuet)[1:6]
    keys(page, "Control+z")
    assert len(exported(page).measures) == 3


def test_undoing_leaves_the_selection_on_the_note_that_was_changed(opened, from_text):
    page = opened(from_text(kern(*AIR)))
    keys(page, "ArrowRight c ArrowRight ArrowUp Control+z")
    press(page, "+", "D♯4")


def test_chinese_lyrics_go_a_character_to_a_note(opened, exported, from_text):
    page = opened(from_text(kern(*AIR)))
    press(page, "ArrowRight", "C4")
    keys(page, "y")
    type_with_input_method(page, "molihua", "茉莉花。")
    expect(page.locator("#text")).to_be_focused()
    keys(page, "Enter")
    assert [note.lyric for note in exported(page).measures[0].notes] == ["茉", "莉", "花。", ""]


def test_no_sign_takes_the_clicks_of_another_button(opened, minuet):
    page = opened(minuet)
    press(page, "ArrowRight", "D5")
    covered = """buttons => buttons.filter((button) => {
        const { x, y, width, height } = button.getBoundingClientRect();
        return width && !button.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }).map((button) => button.ariaLabel ?? button.textContent)"""
    for palette in ("Notes", "Marks", "Bars"):
        click(page, palette)
        assert page.locator(".tools button").evaluate_all(covered) == []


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


def test_the_selected_bar_stays_in_view_when_the_window_narrows(opened, from_text):
    page = opened(from_text(kern(*AIR * 16)))
    press(page, "End", "Bar 64")
    lines = page.locator("#score g.system")
    wide = lines.count()
    page.set_viewport_size({"width": 400, "height": 1200})
    expect(lines.nth(2 * wide)).to_be_attached()
    expect(page.locator("#score g.note.chosen")).to_be_in_viewport()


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
    assert {d.text for d in first.directions if d.kind in ("numeral", "label")} == {
        "Eb: viio7",
        "//",
    }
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


def test_one_hand_of_the_selected_bars_is_rewritten(opened, exported, minuet):
    page = opened(minuet)
    click(page, "Continue", "Rewrite")
    expect(page.get_by_label("From bar")).to_have_value("17")
    keys(page, "Home PageDown Shift+PageDown")
    expect(page.get_by_label("to bar")).to_have_value("3")
    page.get_by_label("Write anew").select_option("left hand")
    page.get_by_label("Chords", exact=True).fill("Em | Am")
    compose(page, 1)
    expect(page.locator("#round")).to_contain_text("left hand of bars 1 to 2 rewritten")
    click(page, "Show C")
    expect(page.get_by_label("Chords of bar 2 in C")).to_be_visible()
    click(page, "Accept C")
    before, after = written(minuet), written(exported(page))
    assert after[:1] + after[3:] == before[:1] + before[3:]
    assert after[1:3] != before[1:3]
    assert [[n for n in bar if n[1] == 1] for bar in after] == [
        [n for n in bar if n[1] == 1] for bar in before
    ]
