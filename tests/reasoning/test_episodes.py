import re

import pytest

from kgstore.facts import fold
from reasoning.episodes.generator import SORTS, generate
from reasoning.episodes.vocabulary import DEV, TEST, domains
from reasoning.training.lessons import prepare_lessons


def test_held_out_domains_are_not_trained_on():
    names = {split: {d.name for d in domains(split)} for split in ("train", "dev", "test")}
    assert (names["dev"], names["test"]) == (DEV, TEST)
    assert not names["train"] & (DEV | TEST)


def test_held_out_phrasings_appear_only_in_the_test_split():
    def count(split):
        texts = (e.question.text for _, episodes in generate(split, 20) for e in episodes)
        return sum(bool(re.match("Identify|Pick the|I am looking for", text)) for text in texts)

    assert count("train") == 0 < count("test")


def test_family_and_biography_are_left_out():
    banned = (
        r"\b(spouse|wife|husband|father|mother|son|daughter|born|nationality|religion|gender)\b"
    )
    for domain in domains("train"):
        assert not re.search(banned, repr(domain.relations)), domain.name


@pytest.mark.parametrize("seed", range(3))
def test_exactly_the_answer_meets_the_conditions(seed):
    sorts = set()
    for world, episodes in generate("train", 15, seed):
        for episode in episodes:
            sorts.add(episode.sort)
            question = episode.question
            assert all(fold(c.start) in fold(question.text) for c in episode.conditions)
            meeting = [
                choice
                for choice in question.choices
                if all(
                    (choice in world.follow(c.start, c.steps)) == c.wanted
                    for c in episode.conditions
                )
            ]
            denied = {end for _, _, end in world.denials}
            if question.answer is None:
                assert not meeting
            elif episode.sort == "negation" and len(meeting) > 1:
                assert question.choices[question.answer] in denied  # The others are just unknown.
            else:
                assert meeting == [question.choices[question.answer]]
    assert sorts == set(SORTS)


def test_lessons_mark_a_path_for_the_answer_of_a_plain_question():
    lessons = [lesson for lesson in prepare_lessons("train", 4, 0) if "hop" in lesson.sort]
    assert len(lessons) > 30
    for lesson in lessons:
        favoured = set(lesson.example.path_choices[lesson.verdicts > 0].tolist())
        assert favoured <= {lesson.question.slots[lesson.question.answer]}
    assert sum((lesson.verdicts > 0).any() for lesson in lessons) > 0.95 * len(lessons)
