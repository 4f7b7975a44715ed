"""The GPU path. Without a GPU, PyTorch's meta device still shows that a step reads nothing back."""

import pytest
import torch

from reasoning.batching import collate, to_example
from reasoning.graph.model import choice_sums
from reasoning.model import Model
from reasoning.training.lessons import prepare_lessons
from reasoning.training.objectives import choice_loss
from reasoning.training.reader_stage import lesson_loss
from reasoning.training.rerank_stage import Exercise, exercise_loss
from retrieval.knowledge import KnowledgeBase
from retrieval.question import Question

QUESTIONS = [
    Question.of("What does a dog drink?", ["water", "stone", "bread"]),
    Question.of("Where do you keep milk cold?", ["refrigerator", "oven"]),
]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def step(model, reranker):
    """A step of each stage. It gives the loss on questions, and some gradients."""
    batch = collate(
        list(map(to_example, KnowledgeBase().retriever().retrieve(QUESTIONS))), model.names
    )
    assert batch.links
    text = model.text(list(map(model.text.tokenize, QUESTIONS)))
    loss = choice_loss(text + choice_sums(model.graph(batch), batch), QUESTIONS)
    parameters = [*model.text.parameters(), *model.graph.links.parameters()]
    gradients = torch.autograd.grad(loss, parameters, allow_unused=True, materialize_grads=True)
    lessons = prepare_lessons("dev", 1, 0)
    lesson_loss(model.graph.reader, lessons, model.names).backward()
    exercise_loss(reranker, [Exercise.of(lesson, reranker) for lesson in lessons]).backward()
    return loss, torch.cat([gradient.flatten() for gradient in gradients])


def trainable(folder, device):
    """In training mode, which cuDNN needs for gradients, but with no dropout in the link scorer."""
    model = Model.load(folder, torch.device(device), trainable=True)
    for module in model.graph.modules():
        module.training = isinstance(module, torch.nn.RNNBase)
    return model, model.trainable_reranker()


@pytest.mark.filterwarnings("ignore:.*meta parameter")
def test_a_step_reads_no_value_from_its_device(tiny_model, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, enabled: torch.enable_grad())  # It has none.
    loss, gradients = step(*trainable(tiny_model, "meta"))
    assert loss.is_meta and gradients.is_meta


@needs_cuda
def test_a_step_never_waits_for_the_gpu_and_matches_the_cpu(tiny_model):
    parts = trainable(tiny_model, "cuda")
    step(*parts)  # The first one sets the libraries up.
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss, gradients = step(*parts)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    expected_loss, expected = step(*trainable(tiny_model, "cpu"))
    assert loss.item() == pytest.approx(expected_loss.item(), abs=0.05)
    assert torch.cosine_similarity(gradients.cpu(), expected, 0) > 0.99
