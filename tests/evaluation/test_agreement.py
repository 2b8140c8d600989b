import pytest

from tmviewer.evaluation.agreement import compute_agreement


def test_two_assessors_get_cohen_kappa():
    # Observed agreement 0.7; the marginals 25/25 and 30/20 give 0.5 by chance.
    counts = {(1, 1): 20, (1, 0): 5, (0, 1): 10, (0, 0): 15}
    pairs = [{"a": a, "b": b} for (a, b), count in counts.items() for _ in range(count)]
    agreement = compute_agreement([*pairs, {"c": 2}])
    assert agreement.value == pytest.approx(0.4)
    assert str(agreement) == "Cohen's kappa 0.40: 2 assessors differ on 15 of 50 shared pairs"


def test_more_assessors_get_ordinal_krippendorff_alpha():
    # Krippendorff's worked example of four observers with missing values.
    grades = {"a": "123321412...", "b": "1233224125.3", "c": ".3332342251.", "d": "12332441251."}
    pairs = [
        {assessor: int(row[index]) for assessor, row in grades.items() if row[index] != "."}
        for index in range(12)
    ]
    agreement = compute_agreement(pairs)
    assert (agreement.coefficient, agreement.pair_count) == ("Krippendorff's alpha", 11)
    assert agreement.value == pytest.approx(0.815, abs=0.0005)


@pytest.mark.parametrize("assessors", ["ab", "abc"])
def test_agreement_is_undefined_without_variation(assessors):
    assert compute_agreement([dict.fromkeys(assessors, 1)] * 3).value is None
    assert compute_agreement([{assessor: 1} for assessor in assessors]) is None
