"""Episodes: questions about a world that only its facts can answer."""

import operator
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import fmean

from kgstore.facts import fold
from kgstore.paths import Path
from reasoning.episodes.phrasing import Phraser
from reasoning.episodes.vocabulary import Pattern, Relation, Split, Step, domains
from reasoning.episodes.worlds import World, invented_names
from retrieval.question import Question

# How often training sees each sort of question.
SORTS = {
    "one hop": 22,
    "two hops": 24,
    "three hops": 20,
    "conjunction": 13,
    "negation": 15,
    "unanswerable": 16,
}
HOPS = {"one hop": 1, "two hops": 2, "three hops": 3}
QUESTIONS_PER_WORLD = 24
PATTERN_SHARE = 0.25  # of the drafts, where the domain has patterns of their sort


@dataclass(frozen=True)
class Condition:
    start: str
    steps: tuple[Step, ...]
    wanted: bool = True  # whether the answer is where the steps lead, or where they do not


@dataclass(frozen=True)
class Episode:
    sort: str
    question: Question  # without an answer if the world holds none
    conditions: tuple[Condition, ...]

    def judge(self, path: Path, world: World) -> tuple[int, list[bool]]:
        """1 if a path speaks for its choice, -1 if against it, and 0 if it is beside the point.

        Then, for each of three steps, whether a condition with the path's start and length has it.
        """
        steps, denials, asked = [], 0, [False] * 3
        for fact, forward in zip(path.facts, path.forward, strict=True):
            step, denied = world.meanings.get(fact.relation, (None, False))
            steps.append(step if forward or not step else step.reverse)
            denials += denied
        for condition in self.conditions:
            if (path.concepts[0].key, len(steps)) == (fold(condition.start), len(condition.steps)):
                asked[: len(steps)] = map(operator.eq, steps, condition.steps)
                if all(asked[: len(steps)]) and not (denials and len(steps) > 1):
                    return 1 if condition.wanted != bool(denials) else -1, asked
        return 0, asked


def generate(
    split: Split, worlds: int, seed: int = 0, distinct: bool = False, drills: bool = False
) -> Iterator[tuple[World, list[Episode]]]:
    """Worlds with their episodes. With `distinct`, no two worlds share an invented name.

    `drills` are for teaching grammar, and not for testing: more of them use the graph's own words,
    and a few call a step by the word for another relation.
    """
    rng = random.Random(f"{split} {seed}")
    pool = invented_names(rng, 200 * worlds if distinct else 3000)
    for number in range(worlds):
        names = pool[200 * number : 200 * (number + 1)] if distinct else pool
        world = World(rng.choice(domains(split)), names, rng)
        author = _Author(world, split, rng, drills)
        sorts = rng.choices(list(SORTS), list(SORTS.values()), k=QUESTIONS_PER_WORLD)
        drafts = (
            author.write(sort, f"{world.domain.name}-{number}-{n}") for n, sort in enumerate(sorts)
        )
        yield world, [episode for episode in drafts if episode]


@dataclass(frozen=True)
class _Draft:
    text: str
    conditions: tuple[Condition, ...]
    answer: str | None
    wrong: list[str]  # the most tempting first


class _Author:
    def __init__(self, world: World, split: Split, rng: random.Random, drills: bool) -> None:
        self.world, self.split, self.rng, self.drills = world, split, rng, drills
        self.phraser = Phraser(world.domain, rng, split == "test", misleading=drills)
        self.spelled: dict[Relation, set[str]] = {}
        for name, (step, denied) in world.meanings.items():
            if not denied:
                self.spelled.setdefault(step.relation, set()).update(_beginnings(name))
        self.things = [thing for thing, steps in world.links.items() if steps]
        values = {value for values in world.domain.values.values() for value in values}
        self.invented = [thing for thing in self.things if thing not in values]

    def write(self, sort: str, identifier: str) -> Episode | None:
        rng = self.rng
        # Most paraphrases are loose, so a drill is often the plainest of several drafts.
        count = 8 if self.drills and rng.random() < 0.6 else 1
        drafts = (self._draft(sort) for _ in range(20))
        usable = (d for d in drafts if d and len(set(d.wrong)) >= (1 if d.answer else 2))
        if not (draft := max(islice(usable, count), key=self._plainness, default=None)):
            return None
        choices = [*dict.fromkeys(draft.wrong)][: 4 if draft.answer else 5]
        choices += [draft.answer] if draft.answer else []
        rng.shuffle(choices)
        text = draft.text
        if len(choices) > 2 and sort in HOPS and rng.random() < 0.03:
            text = f"{text.rstrip('?.')}: {', '.join(choices[:-1])} or {choices[-1]}?"
        question = Question.of(text, choices, identifier)
        answer = choices.index(draft.answer) if draft.answer else None
        return Episode(sort, replace(question, answer=answer), draft.conditions)

    def _draft(self, sort: str) -> _Draft | None:
        patterns = [pattern for pattern in self.world.domain.patterns if _sort(pattern) == sort]
        wanted = patterns and self.rng.random() < PATTERN_SHARE
        pattern = self.rng.choice(patterns) if wanted else None
        if sort in HOPS:
            return self._chain(HOPS[sort], pattern)
        if sort == "conjunction":
            return self._conjunction(pattern)
        return self._negation(pattern) if sort == "negation" else self._unanswerable()

    def _plainness(self, draft: _Draft) -> float:
        """The share of a draft's steps that it calls by a word of their relation's name."""
        said = _beginnings(draft.text)
        steps = [step for condition in draft.conditions for step in condition.steps]
        return fmean(bool(said & self.spelled.get(step.relation, set())) for step in steps)

    def _chain(self, hops: int, pattern: Pattern | None = None) -> _Draft | None:
        along = pattern.chains[0] if pattern else ()
        steps, visited = self.world.walk(self._start(along), hops, along)
        if len(steps) < hops:
            return None
        start, right = visited[0], self.world.follow(visited[0], steps)
        wrong = [
            thing for thing in self._tempting(start, steps, visited[1:-1]) if thing not in right
        ]
        text = self.phraser.written(pattern, start) if pattern else self.phraser.chain(start, steps)
        return _Draft(text, (Condition(start, tuple(steps)),), visited[-1], wrong)

    def _unanswerable(self) -> _Draft | None:
        """The choices are linked to the question's concept, but not as it asks."""
        if not (draft := self._chain(self.rng.choice([1, 1, 1, 2]))):
            return None
        other = self.rng.choice(domains(self.split))
        if other is self.world.domain or self.rng.random() < 0.5:
            return replace(draft, answer=None)
        # It asks for a relation that the graph does not have at all.
        start, steps = draft.conditions[0].start, (Step(self.rng.choice(other.relations), True),)
        text = Phraser(other, self.rng, self.split == "test").chain(start, steps)
        return _Draft(text, (Condition(start, steps),), None, [draft.answer or "", *draft.wrong])

    def _negation(self, pattern: Pattern | None) -> _Draft | None:
        rng, world = self.rng, self.world
        if not pattern and world.denials and rng.random() < 0.25:
            start, step, answer = rng.choice(world.denials)
            steps, right = [step], world.follow(start, [step])
            wrong = [*right, *self._tempting(start, steps, [])]
            denied = {end for head, how, end in world.denials if (head, how) == (start, step)}
            wrong = [thing for thing in wrong if thing not in denied]
        else:
            start = self._start(pattern.chains[0]) if pattern else rng.choice(self.things)
            steps = pattern.chains[0] if pattern else world.walk(start, rng.choice([1, 1, 1, 2]))[0]
            right = world.follow(start, steps)
            others = [thing for thing in self._tempting(start, steps, []) if thing not in right]
            wrong = [thing for thing in right if thing != start]
            if len(wrong) < rng.choice([1, 2, 2, 3]) or not others:
                return None
            answer = rng.choice(others[:3])
        return _Draft(
            self.phraser.written(pattern, start)
            if pattern
            else self.phraser.negative(start, steps),
            (Condition(start, tuple(steps), False),),
            answer,
            wrong,
        )

    def _conjunction(self, pattern: Pattern | None) -> _Draft | None:
        rng, world, conditions = self.rng, self.world, []
        outward = list(map(_reversed, pattern.chains)) if pattern else [(), ()]
        hub = self._start(outward[0]) if pattern else rng.choice(self.invented)
        for along in outward:
            steps, visited = world.walk(hub, len(along) or rng.choice([1, 1, 1, 1, 1, 2]), along)
            if len(steps) < len(along):
                return None
            conditions.append(Condition(visited[-1], _reversed(steps)))
        first, second = (world.follow(c.start, c.steps) for c in conditions)
        starts = {condition.start for condition in conditions}
        only_first = [thing for thing in first if thing not in second and thing not in starts]
        only_second = [thing for thing in second if thing not in first and thing not in starts]
        if len(starts) < 2 or not only_first or not only_second:
            return None
        but_not = pattern.negated if pattern else rng.random() < 0.15
        if pattern:
            text = self.phraser.written(pattern, *(c.start for c in conditions))
        else:
            text = self.phraser.both([(c.start, c.steps) for c in conditions], but_not)
        near = self._tempting(conditions[0].start, conditions[0].steps, [])
        near = [thing for thing in near if thing not in first and thing not in starts]
        if but_not:
            denied = conditions[0], replace(conditions[1], wanted=False)
            return _Draft(text, denied, only_first[0], [hub, *only_second[:2], *near])
        return _Draft(text, tuple(conditions), hub, [*only_first[:2], *only_second[:2], *near])

    def _start(self, steps: Sequence[Step]) -> str:
        if steps:
            return self.rng.choice(self.world.things[steps[0].reverse.reaches])
        return self.rng.choice(self.invented if self.rng.random() < 0.85 else self.things)

    def _tempting(self, start: str, steps: Sequence[Step], on_the_way: Sequence[str]) -> list[str]:
        """Wrong answers that a careless reading would give, then some of the right type."""
        rng, world = self.rng, self.world
        misreadings = [[*steps[:n], step.reverse, *steps[n + 1 :]] for n, step in enumerate(steps)]
        misreadings += [[*steps[:n], *steps[n + 1 :]] for n in range(len(steps))]
        misreadings += [list(reversed(steps)), rng.sample(steps, len(steps)), [*steps, steps[-1]]]
        for n in range(len(steps) + 1):
            if reached := world.follow(start, steps[:n]):
                other, _ = world.walk(rng.choice(reached), 1)
                misreadings += [[*steps[:n], *other, *steps[n + 1 :]], [*steps[:n], *other]]
        near = [rng.choice(ends) for chain in misreadings if (ends := world.follow(start, chain))]
        near += [*on_the_way, world.walk(start, 1)[1][-1], world.walk(start, 2)[1][-1]]
        near += [end for head, _, end in world.denials if head == start]
        alike = rng.sample(world.things[steps[-1].reaches], 4)
        near += alike[:2]
        rng.shuffle(near)
        return [thing for thing in near + alike if thing != start]


def _sort(pattern: Pattern) -> str:
    if pattern.chains[1:]:
        return "conjunction"
    return "negation" if pattern.negated else list(HOPS)[len(pattern.chains[0]) - 1]


def _reversed(steps: Sequence[Step]) -> tuple[Step, ...]:
    return tuple(step.reverse for step in reversed(steps))


def _beginnings(text: str) -> set[str]:
    """The first four letters of the longer words, however they are joined."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)
    return {word[:4].lower() for word in words if len(word) > 3} - {"from", "with", "that"}
