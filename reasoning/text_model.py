"""The text score: what the language model thinks of each choice, with no evidence."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from kgstore.errors import InputError
from kgstore.progress import progress
from reasoning.devices import upload
from reasoning.encoder import Encoder
from reasoning.packing import Tokens, pack
from retrieval.question import MAX_CHOICES, Question
from retrieval.retriever import chunked

QUESTIONS_PER_CALL = 16


class TextModel(nn.Module):
    """Reads `<s> Q: question A:` once, continues it with each choice, and scores their means."""

    def __init__(self, encoder: Encoder, layers: int, rank: int) -> None:
        super().__init__()
        self.encoder = encoder
        encoder.adapt(layers, rank)
        self.head = nn.Linear(encoder.width, 1, bias=False, device=encoder.device)
        nn.init.zeros_(self.head.weight)

    def tokenize(self, question: Question) -> Tokens:
        """The question with one branch for each of its distinct choices."""
        tokenizer = self.encoder.tokenizer
        prefix = tokenizer.encode(f"Q: {question.text} A:").ids[:-1]
        branches = [
            tokenizer.encode(f" {choice.removesuffix('.')}.", add_special_tokens=False).ids
            for choice in question.distinct_choices
        ]
        if (length := len(prefix) + max(map(len, branches))) > self.encoder.max_tokens:
            raise InputError(
                f"Question {question.id} and its longest choice take {length} tokens, and the "
                f"encoder reads at most {self.encoder.max_tokens}. Shorten them."
            )
        return Tokens(prefix, branches)

    def forward(self, questions: Sequence[Tokens]) -> Tensor:
        """Scores as [questions, most choices], with zeros past a question's last choice."""
        packed = pack(questions, self.encoder.device)
        scores = (packed.means(self.encoder(packed)) * self.head.weight).sum(1)
        rows = torch.split(scores, [1 + len(tokens.branches) for tokens in questions])
        return nn.utils.rnn.pad_sequence([row[1:] for row in rows], batch_first=True)

    @torch.no_grad()
    def score(self, questions: Sequence[Question]) -> Tensor:
        """Any number of questions' scores, on the CPU, as [questions, MAX_CHOICES]."""
        tokens = [self.tokenize(question) for question in questions]
        scores = torch.zeros(len(questions), MAX_CHOICES, device=self.encoder.device)
        by_length = sorted(range(len(tokens)), key=lambda position: len(tokens[position]))
        with progress("text scores", len(tokens), "question") as bar:
            for batch in chunked(by_length, QUESTIONS_PER_CALL):
                found = self([tokens[position] for position in batch])
                scores[upload(torch.tensor(batch), scores.device), : found.shape[1]] = found
                bar.update(len(batch))
        return scores.cpu()  # Only now does the host wait for a GPU.
