import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from scoring.scenes import images, judged, word

from textspot import LabelError
from textspot.scoring import Lexicon, Options, evaluate, full_lexicon, read_lexicon
from textspot.scoring.tally import Tally

texts = st.text("abAß ", max_size=5)


@given(st.lists(st.tuples(texts, texts), min_size=1), st.lists(texts), st.sampled_from([1, 2, 3, None]))
def test_correcting_agrees_with_a_search_of_every_entry(entries, readings, delete_at):
    def corrected(reading):
        distances = [Levenshtein.distance(reading.upper(), key.upper()) for key, _ in entries]
        nearest = entries[distances.index(min(distances))][0].upper()
        last = [replacement for key, replacement in entries if key.upper() == nearest][-1]
        return last if delete_at is None or min(distances) < delete_at else None

    assert Lexicon(entries).correct(readings, delete_at) == list(map(corrected, readings))


@pytest.mark.parametrize("protocol", ["plain", "icdar2015", "rects"])
@pytest.mark.parametrize(("delete_at", "tally"), [(2, Tally(1, 1, 2)), (3, Tally(2, 2, 2)), (None, Tally(2, 3, 2))])
def test_a_lexicon_changes_only_the_end_to_end_figures(protocol, delete_at, tally):
    labels, predictions = [word("H&M"), word("open", 200)], [word("hn"), word("opne", 200), word("zzzzzz", 400)]
    evaluation = judged(labels, predictions, protocol, lexicon=Lexicon([("HM", "H&M"), "open"]), delete_at=delete_at)
    assert (evaluation.detection, evaluation.end_to_end) == (Tally(2, 3, 2), tally)


def test_the_full_lexicon_has_the_forms_that_the_protocol_compares():
    labels = images([word("Joe's"), word("###"), word("hidden", ignore=True)])
    assert full_lexicon(labels, "total-text").correct(["jo", "###", "hidden"], 2) == ["Joe", None, None]
    assert full_lexicon(labels, "ctw1500").correct(["joes"], 2) == ["Joe's"]


def test_a_file_may_have_marks_padding_and_blank_lines(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffopen \r\n\r\n HM\tH&M\r\nnew york\nA\t\ufeffA".encode())
    corrected = read_lexicon(tmp_path / "words.txt").correct(["open", "hm", "new york", "a", ""], 1)
    assert corrected == ["open", "H&M", "new york", "\ufeffA", None]


def test_a_pair_list_gives_the_replacements_and_its_gaps_are_told(tmp_path, caplog):
    (tmp_path / "keys.txt").write_text("HM\nJOES\nOPEN\n")
    (tmp_path / "pairs.txt").write_text("hm H & M\nJOES Joes\nJOES Joe's\nSTRAY stray\n")
    lexicon = read_lexicon(tmp_path / "keys.txt", pairs=tmp_path / "pairs.txt")
    assert lexicon.correct(["hm", "joes", "open", "stray"], 2) == ["H & M", "Joe's", "OPEN", None]
    assert "such as line 4" in caplog.text
    assert "such as OPEN" in caplog.text


def test_a_folder_gives_each_image_its_own_lexicon(tmp_path):
    for name, text in {"0.TXT": "cat", "new_voc_1.txt": "HM", "pair_voc_1.txt": "HM H&M", "2.txt": ""}.items():
        (tmp_path / name).write_text(text)
    labels = images([word("cat")], [word("H&M")], [word("cat")])
    predictions = images([word("cap")], [word("hm"), word("cat", 200)], [word("cat")])
    options = Options(lexicon=read_lexicon(tmp_path, labels))
    assert evaluate(labels, predictions, "icdar2015", options).end_to_end == Tally(2, 2, 3)
    with pytest.raises(LabelError, match=r"no 3\.txt or .* for 3\.jpg"):
        read_lexicon(tmp_path, images([], [], [], []))


@pytest.mark.parametrize(
    ("keys", "pairs", "message"),
    [
        (b"\n", None, "is empty"),
        (b"caf\xe9", None, "not UTF-8"),
        (b"a\nb\tc\td", None, "keys:2: several tabs"),
        (b"a\nb", b"a a\nb", "pairs:2: b stands alone"),
        (b"a", b"a,A", "Is it the right list"),
    ],
)
def test_a_bad_file_is_named(tmp_path, keys, pairs, message):
    (tmp_path / "keys").write_bytes(keys)
    (tmp_path / "pairs").write_bytes(pairs or b"")
    with pytest.raises(LabelError, match=message):
        read_lexicon(tmp_path / "keys", pairs=pairs and tmp_path / "pairs")
