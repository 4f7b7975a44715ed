"""Any family's encoder through Transformers: frozen, with an adapter, or fully fine-tuned."""

import logging
from collections.abc import Mapping, Sequence

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from kgstore.errors import ModelError
from reasoning.devices import matrix_dtype
from reasoning.paper.encoders import TextSide, check_length
from reasoning.paper.extra import needing_extra
from retrieval.question import Question

with needing_extra():
    import peft
    import transformers

MAX_TOKENS = 512  # for XLNet, which has no limit of its own
# Positions that a family's table keeps for padding.
RESERVED_POSITIONS = {"roberta": 2, "xlm-roberta": 2}


class HubEncoder:
    """Reads `[CLS] question [SEP] choice` in the family's own order, and gives `[CLS]`'s vector.

    Choices are never packed: XLNet and DeBERTa count positions by a token's place in the row.
    """

    def __init__(self, side: TextSide, device: torch.device) -> None:
        name, revision = side.encoder.name, side.encoder.revision
        # A checkpoint's unused heads are no news.
        transformers.logging.set_verbosity(logging.ERROR)
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
            model = transformers.AutoModel.from_pretrained(
                name, revision=revision, dtype=torch.float32
            )
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"Could not load the encoder {name}: {cause}") from error
        family, positions = model.config.model_type, model.config.max_position_embeddings
        reserved = RESERVED_POSITIONS.get(family, 0)
        self.max_tokens = positions - reserved if positions > 0 else MAX_TOKENS
        self.width: int = model.config.hidden_size
        model.requires_grad_(side.tuning == "full")
        if side.tuning == "adapter":  # LoRA, on every linear layer
            rank = side.adapter_rank
            lora = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear")
            peft.inject_adapter_in_model(lora, model)
        self.model: nn.Module = model.to(device).eval()
        self.device = device
        # The first DeBERTa masks with a number that bfloat16 cannot hold.
        self.tunes_in_bfloat16 = matrix_dtype(device) == torch.bfloat16 and family != "deberta"

    def tuned(self) -> dict[str, nn.Parameter]:
        """The weights that tuning changes."""
        return {name: p for name, p in self.model.named_parameters() if p.requires_grad}

    @torch.no_grad()
    def with_weights(self, tuned: Mapping[str, Tensor]) -> "HubEncoder":
        own = self.tuned()
        if own.keys() != tuned.keys():
            raise ModelError(
                "The tuned weights are for another encoder. Restore it, or train again."
            )
        for name, parameter in own.items():
            parameter.copy_(tuned[name])
        return self

    def __call__(self, questions: Sequence[Question]) -> Tensor:
        pairs = [(q, choice) for q in questions for choice in q.distinct_choices]
        inputs = self.tokenizer(
            [question.text for question, _ in pairs],
            [choice for _, choice in pairs],
            padding=True,
            split_special_tokens=True,  # A user's "[SEP]" is text, not a marker.
            return_tensors="pt",
        )
        lengths = inputs["attention_mask"].sum(1).tolist()
        for (question, _), length in zip(pairs, lengths, strict=True):
            check_length(question, length, self.max_tokens)
        states: Tensor = self.model(**inputs.to(self.device)).last_hidden_state
        # XLNet puts its [CLS] last, and so pads on the left.
        return states[:, -1 if self.tokenizer.padding_side == "left" else 0].float()
