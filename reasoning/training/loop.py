"""The training loop of both stages. It keeps the best weights, and resumes exactly."""

import json
import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from kgstore.atomic_write import replacing
from kgstore.errors import ModelError
from kgstore.progress import log, progress
from reasoning.training.team import Team

Step = TypeVar("Step")

CHECKPOINT_SECONDS = 60.0
WARM_UP = 0.06


@dataclass(frozen=True)
class Run:
    """One stage's schedule, and where its checkpoint lives."""

    name: str
    checkpoint: Path
    identity: dict[str, str]  # what must be the same for the checkpoint to be resumed
    learning_rate: float
    weight_decay: float
    seed: int
    measure: str = "accuracy"  # what the dev quality is, for the log


def fit(
    model: nn.Module,
    run: Run,
    epochs: Sequence[Sequence[Step]],
    loss: Callable[[Step, int], Tensor],
    quality: Callable[[], float],
    records: Tensor | None = None,
    divisible: bool = False,
) -> float:
    """Train `model`, leave it with its best epoch's weights, and return that epoch's quality.

    `loss` gets a step and its epoch. It may write to `records`, which is checkpointed with the
    weights. Every step seeds the generator, so a resumed run needs no random state.

    If a step is a list whose `loss` is the mean over its items, it is `divisible`: under torchrun,
    each process then takes a part. Otherwise each trains by itself.
    """
    team = Team(divisible)
    team.start_alike(run.identity, run.checkpoint)
    steps = [(epoch, step) for epoch, steps in enumerate(epochs) for step in steps]
    optimizer = torch.optim.AdamW(
        model.parameters(),
        run.learning_rate,
        (0.9, 0.98),
        weight_decay=run.weight_decay,
        fused=True,
    )
    state = _State(model, optimizer, torch.zeros(0) if records is None else records)
    if run.checkpoint.exists():
        state.restore(run)
        log.info("%s: resuming after step %d of %d.", run.name, state.done, len(steps))
    saved, merged = time.monotonic(), state.records.clone()
    with progress(run.name, len(steps), "step", state.done) as bar:
        for number in range(state.done, len(steps)):
            epoch, step = steps[number]
            torch.manual_seed(random.Random(f"{run.seed} {number}").getrandbits(63))
            rise = (number + 1) / (WARM_UP * len(steps))
            fall = (len(steps) - number) / ((1 - WARM_UP) * len(steps))
            optimizer.param_groups[0]["lr"] = run.learning_rate * min(rise, fall, 1.0)
            model.train()
            optimizer.zero_grad()
            _backward(loss, step, epoch, team)
            team.add_gradients(model)
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            state.done, state.finished = number + 1, number + 1 == len(steps)
            bar.update()
            ends_epoch = state.finished or steps[state.done][0] != epoch
            if ends_epoch:
                model.eval()
                with torch.no_grad():
                    score = quality()
                state.keep_if_best(score)
                bar.clear()
                log.info(
                    "%s: epoch %d of %d, dev %s %.1f%%",
                    run.name,
                    epoch + 1,
                    len(epochs),
                    run.measure,
                    100 * score,
                )
            if ends_epoch or team.agree(time.monotonic() - saved > CHECKPOINT_SECONDS):
                team.merge(state.records, merged)
                state.save(run)
                saved = time.monotonic()
    model.load_state_dict(state.best)
    model.eval()
    return state.best_quality


def _backward(loss: Callable[[Any, int], Tensor], step: Any, epoch: int, team: Team) -> None:
    if team.size == 1:
        torch.autograd.backward(loss(step, epoch))
    elif share := team.share(step):
        torch.autograd.backward(loss(share, epoch) * len(share) / len(step))


def already_fitted(model: nn.Module, run: Run) -> bool:
    """Whether the checkpoint is of a finished run. If so, `model` gets its best weights."""
    if not run.checkpoint.exists():
        return False
    state = _State(model, torch.optim.AdamW(model.parameters()), torch.zeros(0))
    state.restore(run)
    if state.finished:
        model.load_state_dict(state.best)
    return state.finished


def bucketed(lengths: Sequence[int], size: int, rng: random.Random) -> list[list[int]]:
    """Positions in batches of `size` and of similar length, in random order."""
    order = sorted(range(len(lengths)), key=lambda position: (lengths[position], rng.random()))
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    rng.shuffle(batches)
    return batches


class _State:
    """All that a checkpoint holds, as safetensors."""

    def __init__(self, model: nn.Module, optimizer: torch.optim.Optimizer, records: Tensor):
        self.model, self.optimizer, self.records = model, optimizer, records
        self.done, self.finished = 0, False
        self.best: dict[str, Tensor] = {}
        self.best_quality = -math.inf

    def keep_if_best(self, quality: float) -> None:
        if quality >= self.best_quality:
            self.best_quality = quality
            self.best = {name: value.clone() for name, value in self.model.state_dict().items()}

    def save(self, run: Run) -> None:
        groups = {
            "model": self.model.state_dict(),
            "best": self.best,
            "records": {"": self.records},
        }
        groups |= {str(number): s for number, s in self.optimizer.state_dict()["state"].items()}
        tensors = {f"{g}/{name}": t for g, group in groups.items() for name, t in group.items()}
        position = {
            "identity": run.identity,
            "done": self.done,
            "finished": self.finished,
            "best": self.best_quality,
        }
        try:
            with replacing(run.checkpoint) as scratch:
                save_file(tensors, scratch, {"position": json.dumps(position)})
        except SafetensorError as error:  # It reports a full disk so, and not as an OSError.
            raise ModelError(
                f"Could not write {run.checkpoint} ({error}). Free some space, and run the same "
                "command again: it goes on from the last checkpoint."
            ) from error

    def restore(self, run: Run) -> None:
        groups: dict[str, dict[str, Tensor]] = {"best": {}}
        remedy = f"Delete {run.checkpoint} to start again, or choose another --out."
        try:
            file = safe_open(run.checkpoint, "pt")
            position = json.loads(file.metadata()["position"])
            for key in file.keys():  # noqa: SIM118
                group, _, name = key.partition("/")
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ModelError(f"The checkpoint is damaged ({error}). {remedy}") from error
        if changed := [k for k, v in run.identity.items() if position["identity"].get(k) != v]:
            raise ModelError(
                f"The checkpoint was made with other {' and '.join(changed)}. {remedy}"
            )
        self.done, self.best_quality = position["done"], position["best"]
        self.finished = position["finished"]
        self.model.load_state_dict(groups.pop("model"))
        self.records.copy_(groups.pop("records")[""])
        self.best = groups.pop("best")
        moments = {int(number): tensors for number, tensors in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
