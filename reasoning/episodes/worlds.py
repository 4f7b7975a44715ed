"""A world: a small random graph over one domain, with invented names."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence

from reasoning.episodes.vocabulary import Domain, Relation, Step

Triple = tuple[str, str, str]


def invented_names(rng: random.Random, count: int) -> list[str]:
    """Distinct names that mean nothing, in the shapes that real ones have."""

    def word() -> str:
        onsets = "b br d dr f g gl k kr l m n p pl qu r s sk t tr v w z".split()
        syllables = (rng.choice(onsets) + rng.choice("aeiouy") for _ in range(rng.randint(2, 3)))
        return ("".join(syllables) + rng.choice(["", *"nxrlkmt"])).capitalize()

    shapes: list[Callable[[], str]] = [
        *[word] * 4,
        lambda: word().lower(),
        lambda: f"{word()} {word()}",
        lambda: f"{word()} {rng.randint(2, 99)}",
        lambda: f"{word()[:2].upper()}-{rng.randint(100, 999)}",
        lambda: f"{word()} of {word()}",
        lambda: f"{word()}-{word()}".lower(),
        lambda: f"{word()}é {word()}",
    ]
    names: dict[str, str] = {}
    while len(names) < count:
        name = rng.choice(shapes)()
        names[name.lower()] = name
    return list(names.values())


class World:
    """Facts as a user's file would state them, and what each one means."""

    def __init__(self, domain: Domain, names: Sequence[str], rng: random.Random) -> None:
        self.domain, self._rng = domain, rng
        self.facts: dict[Triple, None] = {}
        self.links: dict[str, dict[Step, list[str]]] = defaultdict(lambda: defaultdict(list))
        self.denials: list[tuple[str, Step, str]] = []  # "X does not supply Y"
        self.meanings: dict[str, tuple[Step, bool]] = {}  # a spelling's step, and if it is denied
        self._style = rng.randrange(6)

        unused = iter(rng.sample(names, 10 * len(domain.types) + 24))
        # Where every thing is of one type, only a relation's name and direction tell answers apart.
        alike = [next(unused) for _ in range(24)] if rng.random() < 0.3 else None
        self.things = {
            kind: domain.values.get(kind)
            or alike
            or [next(unused) for _ in range(rng.randint(6, 10))]
            for kind in domain.types
        }
        for relation in domain.relations:
            self._add_relation(relation)
        if rng.random() < 0.25:
            # A graph often holds a concept, such as "supplier", that questions use as a plain word.
            relation = rng.choice(domain.relations)
            word = rng.choice([*relation.tail_nouns, *domain.types[relation.tail]])
            for thing in rng.sample(self.things[relation.tail], 3):
                self.facts[thing, rng.choice(["tag", "is a", "role"]), word] = None

    def follow(self, start: str, chain: Sequence[Step]) -> list[str]:
        """Everything that a chain of steps leads to."""
        reached = [start]
        for step in chain:
            after = (there for here in reached for there in self.links[here].get(step, ()))
            reached = list(dict.fromkeys(after))
        return reached

    def walk(
        self, start: str, length: int, along: Sequence[Step] = ()
    ) -> tuple[list[Step], list[str]]:
        """A random simple path, shorter than `length` only at a dead end. Unless it is told which
        steps to go `along`, it favours facts' own direction, as people's questions do."""
        steps: list[Step] = []
        visited = [start]
        while len(steps) < length:
            options = [
                (step, there, (2 if step.forward else 1) / len(ends))
                for step, ends in self.links[visited[-1]].items()
                for there in ends
                if there not in visited and (not along or step == along[len(steps)])
            ]
            if not options:
                break
            step, there, _ = self._rng.choices(options, [option[2] for option in options])[0]
            steps.append(step)
            visited.append(there)
        return steps, visited

    def _add_relation(self, relation: Relation) -> None:
        rng = self._rng
        ahead = Step.of(relation, True)
        # Most graphs state a relation one way round. Some state it both ways.
        ways = rng.choices([[True], [False], [True, False]], [7, 2, 1.5])[0]
        spellings = [(way, self._spelling(relation, way)) for way in ways]
        usable = [(way, name) for way, name in spellings if name not in self.meanings]
        if not usable:
            return
        for way, name in usable:
            self.meanings[name] = Step.of(relation, way), False
        denial = self._styled(f"not {relation.names[0]}") if rng.random() < 0.12 else None
        fan_out = rng.choice([[0, 1, 1, 1], [0, 1, 1, 1], [0, 1, 1, 2], [0, 1, 2, 4]])
        heads, tails = self.things[relation.head], self.things[relation.tail]
        for head in heads:
            for tail in rng.sample(tails, rng.choice(fan_out)):
                if tail == head or head in self.links[tail].get(ahead, ()):
                    continue
                if denial and rng.random() < 0.3:
                    self.meanings[denial] = ahead, True
                    self.facts[head, denial, tail] = None
                    self.denials.append((head, ahead, tail))
                    continue
                self.links[head][ahead].append(tail)
                self.links[tail][ahead.reverse].append(head)
                for way, name in rng.sample(usable, rng.randint(1, len(usable))):
                    self.facts[(head, name, tail) if way else (tail, name, head)] = None
                    if relation.symmetric and rng.random() < 0.4:
                        self.facts[(tail, name, head) if way else (head, name, tail)] = None

    def _spelling(self, relation: Relation, forward: bool) -> str:
        """One of the relation's names, or a noun or phrase that questions also use."""
        rng = self._rng
        names, nouns, phrases = (
            (relation.names, relation.tail_nouns, relation.head_does)
            if forward
            else (relation.inverse_names, relation.head_nouns, relation.tail_does)
        )
        name, draw = rng.choice(names), rng.random()
        if draw < 0.35 and nouns:
            noun = rng.choice(nouns)
            name = rng.choice([noun, noun, noun, plural(noun), plural(noun), f"has {noun}"])
        elif draw > 0.85 and (phrase := rng.choice(phrases)).endswith(" {}"):
            name = phrase.removesuffix(" {}")
        if rng.random() < 0.15:  # "plays in club", "film director"
            step = Step(relation, forward)
            here, there = (
                self.domain.types[s.reaches][0] for s in (Step(relation, not forward), step)
            )
            verbal = name in names and name not in nouns and there not in name
            name = f"{name} {there}" if verbal and rng.random() < 0.8 else f"{here} {name}"
        return self._styled(name)

    def _styled(self, name: str) -> str:
        first, *rest = words = name.split()
        capitalised = "".join(word.capitalize() for word in rest)
        snake = "_".join(words)
        styles = [
            name,
            snake,
            snake,
            snake.upper(),
            first + capitalised,
            first.title() + capitalised,
        ]
        return styles[self._style]


def plural(noun: str) -> str:
    if noun.endswith("s") or " of " in noun:
        return noun
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return f"{noun[:-1]}ies"
    return f"{noun}es" if noun.endswith(("ch", "sh", "x")) else f"{noun}s"
