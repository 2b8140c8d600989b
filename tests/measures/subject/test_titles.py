import numpy as np

from tmviewer.measures.subject.titles import describe_common_subject, load_subjects, to_profiles


def classify_titles(*titles):
    subjects = load_subjects()
    indices = [subjects.titles.index(title) for title in titles]
    return subjects.compute_probabilities(subjects.vectors[indices])


def test_profiles_overlap_only_for_same_subject():
    lion, crown = to_profiles(classify_titles("A lion", "A single crown"))
    assert lion @ lion > 0.7
    assert lion @ crown < 0.01


def test_mark_of_shapes_or_letters_has_no_subject():
    probabilities = load_subjects().compute_probabilities(load_subjects().vectors[-1])
    profile = to_profiles(probabilities)
    assert profile @ profile < 0.01
    assert describe_common_subject(np.stack([probabilities] * 2)) == ""


def test_subject_is_named_only_if_both_marks_depict_it():
    assert describe_common_subject(classify_titles("An owl", "An owl")) == "both evoke “An owl”"
    assert describe_common_subject(classify_titles("An owl", "A heart")) == ""


def test_division_is_named_for_different_codes_in_it():
    assert "“Birds and bats”" in describe_common_subject(classify_titles("An owl", "A penguin"))
