from benchmarks.pipeline import multiply_mind


def test_copies_of_a_log_share_no_reader_article_or_sentence(tmp_path):
    (tmp_path / "news.tsv").write_text("N7\tnews\tus\tMill shuts\tIt is old. Jobs go.\t\t[]\t[]\n")
    (tmp_path / "behaviors.tsv").write_text("9\tU3\t11/11/2019 9:05:58 AM\tN7\tN7-1\n")
    multiply_mind(tmp_path, tmp_path / "twice", 2)
    assert (tmp_path / "twice/news.tsv").read_text().splitlines() == [
        "N700\tnews\tus\tMill shuts\tIt is old. Jobs go.\t\t[]\t[]",
        "N701\tnews\tus\tMill 1 shuts\tIt 1 is old. Jobs 1 go.\t\t[]\t[]",
    ]
    assert (tmp_path / "twice/behaviors.tsv").read_text().splitlines()[1] == (
        "2\tU301\t11/11/2019 9:05:58 AM\tN701\tN701-1"
    )
