import pytest

from tmviewer.measures.wording.highlighting import compare_texts
from tmviewer.measures.wording.lexicon import WordRarity, split_compound
from tmviewer.measures.wording.matching import match_texts
from tmviewer.measures.wording.ngram_index import NgramIndex
from tmviewer.measures.wording.scoring import compute_features, compute_probabilities
from tmviewer.measures.wording.terms import (
    Line,
    analyse_text,
    create_wording_text,
    list_indexed_words,
)
from tmviewer.measures.wording_comparison import MatchKind

NO_REGISTER = WordRarity()
CONFLICTS = [
    ("FOTO", "PHOTO"),
    ("4U", "FOR YOU"),
    ("Regina GELATERIA", "Regina"),
    ("SUNFLEX", "Sun Flex"),
    ("zorbashop", "ZORBA"),
    ("VELVET ORBIS", "Orbis Velvet"),
    ("Étoile", "ETOILE"),
    ("Z.E.N.T.A.", "Zenta"),
    ("Звезда", "ZVEZDA"),
    ("РЕСТО", "PECTO"),
    ("ΚΟΣΜΟΣ", "Cosmos"),
    ("龍鳳", "龙凤"),
    ("长城", "Chang Cheng"),
    ("KWIK KLEEN", "Quick Clean"),
    ("XTREME", "Extreme"),
    ("N0VARA", "Novara"),
    ("Lumira", "Lumera"),
]
NON_CONFLICTS = [
    ("ZORBA GROUP", "KELVIX GROUP"),
    ("zorbashop", "kelvixshop"),
    ("Lumira Cosmetics", "Tandor Cosmetics"),
    ("The Orbis", "The Kelvix"),
    ("龙凤科技有限公司", "华腾科技有限公司"),
    ("Orbis since 1998", "Kelvix since 1998"),
    ("Orbis", "Tandem"),
]


def match_pair(first, second, rarity=NO_REGISTER):
    query, hit = (
        analyse_text(create_wording_text(text) if isinstance(text, str) else text, rarity)
        for text in (first, second)
    )
    return query, hit, match_texts(query, [hit], rarity)[0]


def score_pair(first, second, rarity=NO_REGISTER):
    return compute_probabilities([compute_features(*match_pair(first, second, rarity))])[0]


def compare_pair(first, second):
    query, hit, matches = match_pair(first, second)
    return compare_texts(query.text, hit.text, matches)


def create_line(text, confidence=1.0, prominence=1.0):
    return Line(((text, confidence),), prominence)


def list_highlights(segments):
    return [(segment.text, segment.kind) for segment in segments if segment.kind]


@pytest.mark.parametrize(("first", "second"), CONFLICTS)
def test_similar_wordings_score_high_in_both_directions(first, second):
    assert score_pair(first, second) == pytest.approx(score_pair(second, first), abs=0.05)
    assert score_pair(first, second) > 0.5


@pytest.mark.parametrize(("first", "second"), NON_CONFLICTS)
def test_sharing_only_descriptive_words_scores_low(first, second):
    assert score_pair(first, second) < 0.1


def test_identical_coined_word_scores_near_one():
    assert score_pair("Kelvix", "KELVIX®") > 0.97


def test_same_chinese_characters_outrank_homophones():
    assert score_pair("龙凤", "龍鳳") > score_pair("龙凤", "隆丰") > score_pair("龙凤", "华腾")


def test_word_that_is_common_in_register_counts_less():
    register = WordRarity(lambda word: 2000 if word == "kelvix" else 0, 100_000)
    pair = "Kelvix Orbis", "Kelvix Tandor"
    assert score_pair(*pair, register) < 0.1 < 0.4 < score_pair(*pair)


def test_small_line_counts_less_than_prominent_line():
    def score_with_prominences(shared, other):
        lines = create_line("Kelvix", prominence=shared), create_line("Tandor", prominence=other)
        return score_pair(lines, "Kelvix")

    assert score_with_prominences(1, 0.2) > score_with_prominences(0.2, 1) + 0.3


@pytest.mark.parametrize(("text", "confidence"), [("O", 0.9), ("II", 0.6), ("oco", 0.55)])
def test_equal_recognition_noise_scores_low(text, confidence):
    noise = (create_line(text, confidence),)
    assert score_pair(noise, noise) < 0.15


def test_alternative_reading_matches_and_is_displayed():
    line = Line((("Rdwlx", 0.9), ("Kelvix", 0.85)))
    assert score_pair("Kelvix", (line,)) > 0.5 > score_pair("Kelvix", (create_line("Rdwlx"),))
    assert list_highlights(compare_pair("Kelvix", (line,)).hit) == [("Kelvix", MatchKind.SPELLING)]


def test_text_without_letters_has_no_analysis():
    assert analyse_text(create_wording_text("★ … ®"), NO_REGISTER) is None


def test_compound_splits_into_coined_and_known_part():
    assert split_compound("zorvexcoffee24") == ("zorvex", "coffee", "24")


def test_spelling_match_highlights_only_equal_letters():
    comparison = compare_pair("Café Lumíra", "LUMERA")
    assert [text for text, _ in list_highlights(comparison.query)] == ["Lum", "ra"]
    assert "".join(segment.text for segment in comparison.query) == "Café Lumíra"
    assert comparison.clause == "“Lumíra” is spelled like “LUMERA”"


def test_sound_match_highlights_whole_word():
    comparison = compare_pair("Œuvre FOTO", "photo")
    assert list_highlights(comparison.query) == [("FOTO", MatchKind.SOUND)]
    assert comparison.clause == "“FOTO” sounds like “photo”"


@pytest.mark.parametrize(("query", "expected"), [*CONFLICTS, ("TSS", "ISS")])
def test_ngram_index_ranks_similar_wording_first(query, expected):
    wordings = [expected, "Tandem", "Kelvix Group", "Harbour Lights", "华腾"]
    index = NgramIndex.build(list_indexed_words(create_wording_text(each)) for each in wordings)
    scores = index.score_documents([(query, 1.0)])
    assert scores[0] > scores[1:].max()
