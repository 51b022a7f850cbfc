import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.text.vectors import read_vectors

GLOVE = "the 0.1 -2e-1\n. . . 1 2\nat name@domain.com 3 4\nno\u00a0break\u2028 5 6\nthe 9 9\n1.5 7 8\n"


@pytest.fixture
def write(tmp_path):
    def write(content):
        (tmp_path / "glove.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "glove.txt"

    return write


def test_words_may_hold_spaces_and_a_repeated_one_counts_once(write):
    words, vectors = read_vectors(write(GLOVE))
    assert words == ["the", ". . .", "at name@domain.com", "no\u00a0break\u2028", "1.5"]
    assert vectors.ravel().tolist() == pytest.approx([0.1, -0.2, 1, 2, 3, 4, 5, 6, 7, 8])


def test_reading_stops_at_the_first_or_the_wanted_words(write):
    path = write(GLOVE + "damaged\n")
    assert read_vectors(path, first=2).words == ["the", ". . ."]
    assert read_vectors(path, wanted=["1.5", "the"]).words == ["the", "1.5"]
    assert read_vectors(write(GLOVE), wanted=["absent"]).vectors.shape == (0, 2)


def test_a_header_a_byte_order_mark_and_line_ends_are_passed_over(write):
    words, vectors = read_vectors(write("\ufeff2 3\r\na 1 2 3 \r\n\r\nb 4 5 6 \r\n"))
    assert (words, vectors.tolist()) == (["a", "b"], [[1, 2, 3], [4, 5, 6]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1\n", "row 2: it has 1 numbers"),
        ("a 1 2\nb 0.5 1 2\n", "row 2: it has 3 numbers"),
        ("a 1 2\n\nb 1 x\n", "row 3: could not convert"),
        ("a 1 nan\n", "row 1: it has a number that is not finite"),
        (b"PK\x03\x04\xff\xfe", "row 1: it is not UTF-8"),
        ("", "holds no word vectors"),
    ],
)
def test_a_bad_row_is_named(write, content, message):
    with pytest.raises(PerDucerError, match=f"glove.txt.*{message}"):
        read_vectors(write(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(PerDucerError, match=r"absent\.txt: cannot read"):
        read_vectors(tmp_path / "absent.txt")
