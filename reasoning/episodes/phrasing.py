"""Putting chains of relations into English questions."""

import random
import re
from collections.abc import Sequence

from reasoning.episodes.vocabulary import Domain, Pattern, Step
from reasoning.episodes.worlds import plural
from retrieval.words import lemma

# In a frame, {it} is a noun phrase for the answer, {does} a verb phrase, and {type} its type.
# Those marked * are held out: training never sees them, and half of the test questions use them.
NOUN_FRAMES = """what is {it} | what is {it} | who is {it} | what's {it} | {it} | {it} | name {it}
    | which {type} is {it} | what is the name of {it} | {it} is what | {it} is | what are {it}
    | tell me {it} | what was {it} | which of these is {it} | {it} is which {type} | find {it}
    | what is {it} called | where is {it} | what kind of {type} is {it} | what {type} is {it}
    | do you know {it} | * identify {it} | * can you say what {it} is
    | * which one would be {it} | * i am looking for {it}"""
VERB_FRAMES = """which {type} {does} | which {type} {does} | what {type} {does} | who {does}
    | what {does} | which of these {does} | which of the following {types} {does}
    | which one {does} | name the {type} that {does} | what is the {type} that {does}
    | which is the {type} which {does} | find a {type} that {does}
    | what is the name of the {type} that {does} | * pick the {type} that {does}
    | * i need a {type} that {does}. which one | * of these {types}, which {does}"""
EXCEPT_FRAMES = """all of these {does} except | each of the following {does}, except which one
    | every {type} here {does} except | * each {type} listed {does}, except for"""
OPENERS = """according to the records, | in our data, | right now, | remind me: | at present,
    | please tell me, | we are doing an audit. | a colleague wants to know something. | so
    | it is not working. | i am not sure. | we can't find the papers. | i don't remember:
    | based on what we know, | something went wrong yesterday. | * for the report,
    | * just checking:"""
CLOSERS = """now | today | these days | at the moment | exactly | again | usually | in our system
    | this year | according to the file | officially | * nowadays | * as far as we know"""
ADJECTIVES = "main current official usual actual primary listed present own only".split()
_INVERTED = re.compile(r"\b(does|did|is|was|can|has) \{\} ")
_AUXILIARIES = frozenset("is are was were can could may might must will should".split())


class Phraser:
    def __init__(
        self, domain: Domain, rng: random.Random, held_out: bool, misleading: bool = False
    ) -> None:
        self._domain, self._rng, self._held_out = domain, rng, held_out
        self._misleading = misleading
        self._stranger: str | None = None

    def chain(self, start: str, steps: Sequence[Step]) -> str:
        """A question whose answer is where `steps` lead from `start`."""
        rng, last = self._rng, steps[-1]
        self._stranger = None
        if self._misleading and len(steps) > 1 and rng.random() < 0.12:
            # People use words that resemble no relation. The rest of the question must then do.
            other = rng.choice(self._domain.relations)
            self._stranger = rng.choice(other.tail_nouns + self._domain.types[other.head])
        if len(steps) > 1 and last == steps[-2].reverse and rng.random() < 0.7:
            return self._verb_question(
                last, self._same_as(self._noun(start, steps[:-2]), steps[-2])
            )
        draw = rng.random()
        if draw < 0.4 and self._nouns(last):
            return self._finish(self._frame(NOUN_FRAMES, last, it=self._noun(start, steps, 0.9)))
        inner = self._noun(start, steps[:-1])
        if draw < 0.7:
            asks = last.relation.ask_tail if last.forward else last.relation.ask_head
            return self._finish(rng.choice(asks).replace("{}", inner))
        if draw < 0.75 and (nouns := self._nouns(last.reverse)):
            noun, kind = rng.choice(nouns), self._type(last)
            forms = [f"whose {noun} is {inner}", f"{inner} is the {noun} of which {kind}"]
            forms += [f"what is {inner} the {noun} of", f"{inner} is which {kind}'s {noun}"]
            return self._finish(rng.choice(forms))
        if draw < 0.8 and (nouns := self._nouns(last)):
            verb = rng.choice(
                ["does {} have", "has {} got", "is {}", "does {} use", "is listed for {}"]
            )
            wh = rng.choice(["what", "which", "what kind of", "what type of"])
            return self._finish(f"{wh} {rng.choice(nouns)} {verb.format(inner)}")
        return self._verb_question(last, self._verb(inner, last))

    def negative(self, start: str, steps: Sequence[Step]) -> str:
        """A question whose answer is where `steps` do not lead."""
        self._stranger, last = None, steps[-1]
        inner = self._noun(start, steps[:-1])
        asks = last.relation.ask_tail if last.forward else last.relation.ask_head
        inverted = [ask for ask in asks if _INVERTED.search(ask)]
        if inverted and self._rng.random() < 0.55:  # "what does X not supply"
            form = self._rng.choice([r"\1 {} not ", r"\1 {} not ", r"\1 {} never ", r"\1n't {} "])
            ask = _INVERTED.sub(form, self._rng.choice(inverted)).replace("cann't", "can't")
            return self._finish(ask.replace("{}", inner))
        verb = self._verb(inner, last)
        if self._rng.random() < 0.15:
            return self._finish(self._frame(EXCEPT_FRAMES, last, does=verb))
        return self._verb_question(last, self._negated(verb))

    def both(self, conditions: Sequence[tuple[str, Sequence[Step]]], but_not: bool) -> str:
        """A question whose answer meets the first condition, and meets or fails the second."""
        rng, self._stranger = self._rng, None
        (start, steps), (other_start, other_steps) = conditions
        inner, other = self._noun(start, steps[:-1]), self._noun(other_start, other_steps[:-1])
        last, first, second = (
            steps[-1],
            self._verb(inner, steps[-1]),
            self._verb(other, other_steps[-1]),
        )
        if but_not:
            return self._verb_question(
                last, f"{first} {rng.choice(['but', 'and'])} {self._negated(second)}"
            )
        if last == other_steps[-1] and rng.random() < 0.8:
            return self._verb_question(
                last, self._verb(f"{rng.choice(['both ', ''])}{inner} and {other}", last)
            )
        if inner in self._values() and rng.random() < 0.2:
            return self._finish(f"which {inner} {self._type(last)} {second}")
        if rng.random() < 0.15:
            return self._finish(
                f"which {self._type(last)} that {first} {rng.choice(['also ', ''])}{second}"
            )
        if rng.random() < 0.2:  # "plays in goal for Leeds", "runs on Linux with the licence MIT"
            ending = re.search(rf"\b(in|at|on|for|from|by|with|to) {re.escape(other)}$", second)
            if nouns := self._nouns(other_steps[-1].reverse):
                tail = (
                    ending[0]
                    if ending and rng.random() < 0.6
                    else f"with the {rng.choice(nouns)} {other}"
                )
                return self._verb_question(last, f"{first} {tail}")
        if (word := first.split()[0]) == second.split()[0] and word in ("is", "has", "was"):
            second = rng.choice([second, second.partition(" ")[2]])
        forms = [
            "{} and {}",
            "{} and {}",
            "{} and {}",
            "both {} and {}",
            "{} and also {}",
            "{}, and {}",
        ]
        return self._verb_question(last, rng.choice(forms).format(first, second))

    def written(self, pattern: Pattern, *starts: str) -> str:
        return self._finish(pattern.text.format(*starts))

    def _noun(self, start: str, steps: Sequence[Step], as_noun: float = 0.65) -> str:
        """A noun phrase for where `steps` lead. Only a name or a possessive takes "'s"."""
        rng, phrase, simple = self._rng, start, True
        if rng.random() < 0.12:
            kind = rng.choice(self._domain.types[steps[0].reverse.reaches]) if steps else ""
            named = [
                f"the {start}",
                f"the {start}",
                f"a {start}",
                f"the {kind} {start}",
                f"the {start} {kind}",
            ]
            phrase = rng.choice(named)
        for step in steps:
            if (nouns := self._nouns(step)) and rng.random() < as_noun:
                noun = rng.choice(nouns)
                if self._stranger and rng.random() < 0.5:
                    noun, self._stranger = self._stranger, None
                noun = plural(noun) if rng.random() < 0.1 else noun
                noun = f"{rng.choice(ADJECTIVES)} {noun}" if rng.random() < 0.04 else noun
                if simple and rng.random() < 0.55:
                    phrase = f"{phrase}'s {noun}"
                    continue
                article = rng.choices(["the ", "a ", ""], [8, 1, 2])[0]
                phrase = f"{article}{noun} {rng.choices(['of', 'for'], [12, 1])[0]} {phrase}"
            else:
                phrase = self._relative(phrase, step)
            simple = False
        return phrase

    def _relative(self, inner: str, step: Step) -> str:
        rng, verb, kind = self._rng, self._verb(inner, step), self._type(step)
        kind = plural(kind) if rng.random() < 0.15 else kind
        forms = [f"the {kind} that {verb}"] * 3 + [
            f"the {kind} {rng.choice(['which', 'who'])} {verb}"
        ]
        forms.append(f"{rng.choice(['whoever', 'whatever', 'the one that'])} {verb}")
        if re.match(r"(is|was) (?!the |an? )", verb):
            forms += [f"the {kind} {verb.partition(' ')[2]}"] * 3
        if (gap := rng.choice(self._phrases(step.reverse))).endswith(" {}"):
            forms += [
                f"the {kind} {rng.choice(['that ', ''])}{inner} {gap.removesuffix(' {}')}"
            ] * 2
        if nouns := self._nouns(step.reverse):
            forms.append(f"the {kind} whose {rng.choice(nouns)} is {inner}")
        return rng.choice(forms)

    def _verb(self, inner: str, step: Step) -> str:
        """A verb phrase that is true of where `step` leads from `inner`."""
        rng, draw = self._rng, self._rng.random()
        if draw < 0.15 and (nouns := self._nouns(step)):
            return f"is {rng.choice(['the', 'a'])} {rng.choice(nouns)} of {inner}"
        if draw > 0.8 and (nouns := self._nouns(step.reverse)):
            noun = rng.choice(nouns)
            forms = [f"has {noun} {inner}", f"has the {noun} {inner}", f"has {inner} as its {noun}"]
            return rng.choice(forms)
        if 0.7 < draw <= 0.8 and inner in self._values():
            return f"is {inner}"
        return rng.choice(self._phrases(step)).replace("{}", inner)

    def _same_as(self, inner: str, step: Step) -> str:
        noun = self._rng.choice(self._nouns(step) or self._domain.types[step.reaches])
        forms = [f"has the same {noun} as {inner}", f"shares a {noun} with {inner}"]
        return self._rng.choice([*forms, f"shares the same {noun} with {inner}"])

    def _negated(self, verb: str) -> str:
        first, _, rest = verb.partition(" ")
        no = self._rng.choices([" not", "n't", " NOT"], [6, 2, 1])[0]
        if first in _AUXILIARIES:
            return f"{'cannot' if first == 'can' else first + no} {rest}"
        if self._rng.random() < 0.1:
            return f"never {verb}"
        return f"{'does' if first.endswith('s') else 'did'}{no} {lemma(first)} {rest}"

    def _verb_question(self, step: Step, verb: str) -> str:
        return self._finish(self._frame(VERB_FRAMES, step, does=verb))

    def _frame(self, frames: str, step: Step, **parts: str) -> str:
        kind = self._type(step)
        return self._pick(frames).format(type=kind, types=plural(kind), **parts)

    def _finish(self, question: str) -> str:
        rng = self._rng
        question = f"{self._pick(OPENERS)} {question}" if rng.random() < 0.08 else question
        question = f"{question} {self._pick(CLOSERS)}" if rng.random() < 0.08 else question
        return question[0].upper() + question[1:] + rng.choices(["?", ".", ""], [16, 1, 2])[0]

    def _pick(self, options: str) -> str:
        wanted = self._held_out and self._rng.random() < 0.5
        entries = [entry.strip() for entry in options.split("|")]
        return self._rng.choice([e.lstrip("* ") for e in entries if e.startswith("*") == wanted])

    def _type(self, step: Step) -> str:
        return self._rng.choice(self._domain.types[step.reaches])

    def _values(self) -> set[str]:
        return {value for values in self._domain.values.values() for value in values}

    @staticmethod
    def _nouns(step: Step) -> list[str]:
        return step.relation.tail_nouns if step.forward else step.relation.head_nouns

    @staticmethod
    def _phrases(step: Step) -> list[str]:
        return step.relation.tail_does if step.forward else step.relation.head_does
