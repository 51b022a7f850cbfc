import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.evaluation.metrics.perseval import tokenize
from perducer_core.evaluation.metrics.score_file import score_file
from perducer_core.inducer.vocabulary import yake_phrases
from perducer_core.text.phrases.candidates import candidates, tidy
from perducer_core.text.phrases.cues import cue_candidates
from perducer_core.text.words import spellings, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("काला दिन", "काला दिन"),
        ("புதிய பாலம்", "புதிய பாலம்"),
        ("สะพานใหม่เปิดวันจันทร์", "สะพาน ใหม่ เปิด วัน จันทร์"),
        ("新しい橋が月曜日に開通。", "新しい 橋 が 月曜日 に 開通"),
        ("周一iPhone正式通车", "周一 iphone 正式 通车"),
        ("İstanbul Istanbul", "istanbul istanbul"),
        ("uni\xadver\xadsity café ❤️", "university café"),
        ("می\u200cخواهم", "میخواهم"),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == list(tokenize(text).items) == expected.split()


@given(st.text("aZ9_ -'’.,é—ß½"))
def test_english_words_are_runs_of_letters_and_digits(text):
    assert words(text) == re.findall(r"[^\W_]+", text.lower())


@pytest.mark.parametrize(
    ("language", "reference", "summary", "rouge"),
    [
        ("hi", "काला दिन", "कुल दान", 0),
        ("th", "ข้าว", "ข่าว", 0),
        ("en", "university hospital", "uni\xadver\xadsity hos\xadpi\xadtal", 1),
        ("ja", "新しい橋が月曜日に開通", "新しい橋が開通", 0.8),  # 4 words of 6
        ("zh", "周一通车", "周一正式通车", 0.8),  # 2 words of 3
    ],
)
def test_rouge_compares_whole_words(tmp_path, language, reference, summary, rouge):
    row = {"doc_id": "d", "user_id": "u", "body": reference, "reference": reference, "summary": summary}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row))
    assert score_file(tmp_path / "rows.jsonl", language=language, seed=0)[0]["rouge_1"] == pytest.approx(
        rouge
    )


@pytest.mark.parametrize(
    ("language", "text", "word"),
    [
        ("zh", "青河市的新大桥于周一正式通车。市长表示，大桥将缩短居民的通勤时间。", "通勤"),
        ("hi", "नया पुल सोमवार को खुला। किसानों ने राहत की बात कही।", "किसानों"),
    ],
)
def test_phrases_and_cues_are_short_and_spelled_as_in_the_article(language, text, word):
    seeded = [each.phrase for each in candidates([tidy(text)], language=language)[0]]
    cues = cue_candidates(seeded, [text], language=language)
    assert word in cues and spellings(word, text) == [word]
    for phrases in (cues, yake_phrases(text, language=language, top=10)):
        assert len(phrases) > 3 and all(each in text and len(each) < len(text) / 2 for each in phrases)
        assert not re.search("[。，।]", "".join(phrases))
