"""How sure an accuracy is, and whether two systems differ on the same questions."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.stats import binomtest


@dataclass(frozen=True)
class Accuracy:
    accuracy: float  # from 0 to 1
    interval: tuple[float, float]  # Wilson's, at 95%


@dataclass(frozen=True)
class Comparison(Accuracy):
    """A control's accuracy, and how the model differs from it question by question."""

    gain: float  # the model's accuracy less the control's
    model_only: int  # questions that the model gets right and the control does not
    control_only: int
    p_value: float  # McNemar's exact test, two-sided


def accuracy_of(marks: Sequence[bool]) -> Accuracy:
    """`marks` says, for each of at least one question, whether its answer was right."""
    low, high = binomtest(sum(marks), len(marks)).proportion_ci(method="wilson")
    return Accuracy(sum(marks) / len(marks), (float(low), float(high)))


def compare(model: Sequence[bool], control: Sequence[bool]) -> Comparison:
    differing = [ours for ours, theirs in zip(model, control, strict=True) if ours != theirs]
    won, lost = sum(differing), len(differing) - sum(differing)
    return Comparison(
        **vars(accuracy_of(control)),
        gain=(won - lost) / len(model),
        model_only=won,
        control_only=lost,
        p_value=float(binomtest(won, won + lost).pvalue) if differing else 1.0,
    )
