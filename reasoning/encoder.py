"""A frozen BERT or RoBERTa over packed tokens, with an optional low-rank adapter.

Transformers computes the same function, and the tests hold the two together. This one exists
because it skips padding and starts three seconds sooner.
"""

import json
from collections.abc import Callable

import torch
import torch.nn.functional as F
import xxhash
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer
from torch import Tensor, nn

from kgstore.errors import ModelError
from reasoning.devices import matrix_dtype
from reasoning.matrices import Frozen, project, usual_rows
from reasoning.packing import Block, Packed
from reasoning.pretrained import FILES, Pretrained

Read = Callable[[str], Tensor]

MERGED_ROWS = 128  # at a time. Fresh memory for a whole matrix in float32 costs more than the sums.


class Projection(nn.Module):
    """`x Wᵀ + b` with frozen weights. An adapter adds `x downᵀ upᵀ` (LoRA, Hu et al. 2021)."""

    def __init__(self, read: Read, names: list[str], dtype: torch.dtype) -> None:
        super().__init__()
        weight, bias = (
            _joined([read(f"{name}.{part}").to(dtype) for name in names])
            for part in ("weight", "bias")
        )
        self.frozen = Frozen(weight, bias)
        self.down: nn.Parameter | None = None
        self.up: nn.Parameter | None = None

    def adapt(self, rank: int) -> None:
        outputs, inputs = self.frozen.shape
        down = torch.empty(rank, inputs).uniform_(-(inputs**-0.5), inputs**-0.5)
        self.down = nn.Parameter(down.to(self.frozen.device))
        self.up = nn.Parameter(torch.zeros(outputs, rank, device=self.frozen.device))

    @torch.no_grad()
    def merge(self) -> None:
        if self.down is not None and self.up is not None:
            weight = self.frozen.dense()
            for rows, up in zip(weight.split(MERGED_ROWS), self.up.split(MERGED_ROWS), strict=True):
                rows.copy_(rows.float().addmm_(up, self.down))
            self.frozen = Frozen(weight, self.frozen.bias)
            self.down = self.up = None

    def forward(self, x: Tensor) -> Tensor:
        return project(x, self.frozen, self.down, self.up)


class Norm:
    """A frozen layer normalisation, always in float32."""

    def __init__(self, read: Read, name: str, epsilon: float) -> None:
        self.weight, self.bias = read(f"{name}.weight").float(), read(f"{name}.bias").float()
        self.epsilon = epsilon

    def __call__(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self.weight.shape, self.weight, self.bias, self.epsilon)


class Layer(nn.Module):
    def __init__(self, read: Read, name: str, heads: int, epsilon: float, dtype: torch.dtype):
        super().__init__()
        self.heads = heads
        qkv = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        self.qkv = Projection(read, qkv, dtype)
        self.mix = Projection(read, [f"{name}.attention.output.dense"], dtype)
        self.widen = Projection(read, [f"{name}.intermediate.dense"], dtype)
        self.narrow = Projection(read, [f"{name}.output.dense"], dtype)
        self.attention_norm = Norm(read, f"{name}.attention.output.LayerNorm", epsilon)
        self.output_norm = Norm(read, f"{name}.output.LayerNorm", epsilon)

    def forward(self, x: Tensor, packed: Packed, dropout: float) -> Tensor:
        qkv = self.qkv(x).float().view(len(x), 3, self.heads, -1)
        sizes = [block.count * block.length for block in packed.blocks]
        filler = len(x) - sum(sizes)
        parts = qkv.split([*sizes, filler]) if filler or sizes[1:] else [qkv]
        attended = list(map(_attend, parts, packed.blocks))
        attended += [x.new_zeros(filler, x.shape[1])] if filler else []
        x = self.attention_norm(x + F.dropout(self.mix(_joined(attended)), dropout))
        return self.output_norm(x + F.dropout(self.narrow(F.gelu(self.widen(x))), dropout))


class Encoder(nn.Module):
    """Packed tokens to vectors, [tokens, width]. Its `state_dict` holds the adapter alone."""

    def __init__(self, pretrained: Pretrained, device: torch.device) -> None:
        super().__init__()
        self.device = device
        self.dropout = 0.0  # of the hidden vectors, in training mode
        folder = pretrained.folder()
        try:
            config = json.loads((folder / "config.json").read_bytes())
            family = config["model_type"]
            if family not in ("bert", "roberta") or config["hidden_act"] != "gelu":
                raise ModelError(f"{pretrained.name} is not a BERT or RoBERTa encoder with GELU.")
            # A map of the file would keep its pages, and count in full against a memory limit.
            weights = safe_open(folder / "model.safetensors", "pt", backend="pread")
            stored = {_plain_name(key, family): key for key in weights.keys()}  # noqa: SIM118

            def read(name: str) -> Tensor:
                tensor: Tensor = weights.get_tensor(stored[name])
                return tensor.to(device)

            epsilon, heads = config["layer_norm_eps"], config["num_attention_heads"]
            first_position = config["pad_token_id"] + 1 if family == "roberta" else 0
            self.words = read("embeddings.word_embeddings.weight")
            self.positions = (
                read("embeddings.position_embeddings.weight")[first_position:].float()
                + read("embeddings.token_type_embeddings.weight")[0]
            )
            self.norm = Norm(read, "embeddings.LayerNorm", epsilon)
            self.layers = nn.ModuleList(
                Layer(read, f"encoder.layer.{number}", heads, epsilon, matrix_dtype(device))
                for number in range(config["num_hidden_layers"])
            )
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise pretrained.damaged(error) from error
        try:
            self.tokenizer: Tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # The library raises nothing narrower.
            raise pretrained.damaged(error) from error
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # A user's "</s>" is text, not a marker.
        self.max_tokens, self.width = self.positions.shape
        # Names all that shapes the unadapted vectors. A folder's files may change under its name.
        files = [(folder / name).stat() for name in FILES]
        stamps = [(file.st_size, file.st_mtime_ns) for file in files]
        made_by = pretrained, stamps, device.type, matrix_dtype(device)
        self.revision = xxhash.xxh3_64_hexdigest(repr(made_by).encode())

    def adapt(self, layers: int, rank: int) -> None:
        """Give the top `layers` layers a new adapter, which changes nothing until trained."""
        for projection in self.layers[-layers:].modules():
            if isinstance(projection, Projection):
                projection.adapt(rank)

    def merge(self) -> None:
        """Fold the adapter into the frozen weights, so that it costs nothing to run."""
        for projection in self.modules():
            if isinstance(projection, Projection):
                projection.merge()

    def forward(self, packed: Packed) -> Tensor:
        x = self.norm(self.words[packed.ids] + self.positions[packed.positions])
        dropout = self.dropout if self.training else 0.0
        x = F.pad(F.dropout(x, dropout), (0, 0, 0, usual_rows(len(x)) - len(x)))
        for layer in self.layers:
            x = layer(x, packed, dropout)
        return x[: len(packed.ids)]


def _attend(qkv: Tensor, block: Block) -> Tensor:
    """[tokens, 3, heads, size] to [tokens, heads × size]."""
    parts = qkv.unflatten(0, (block.count, block.length)).unbind(2)
    q, k, v = (part.transpose(1, 2) for part in parts)
    heads = F.scaled_dot_product_attention(q, k, v, block.mask)
    return heads.transpose(1, 2).reshape(len(qkv), -1)


def _joined(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts) if parts[1:] else parts[0]


def _plain_name(key: str, family: str) -> str:
    """Checkpoints differ in their prefix, and older ones in what they call a norm's weights."""
    return key.removeprefix(f"{family}.").replace(".gamma", ".weight").replace(".beta", ".bias")
