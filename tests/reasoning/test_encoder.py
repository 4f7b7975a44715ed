import shutil

import pytest
import torch

from kgstore.errors import InputError, ModelError
from reasoning.devices import choose_device, matrix_dtype
from reasoning.encoder import Encoder
from reasoning.matrices import Frozen, project, usual_rows
from reasoning.names import NameEmbedder, relation_phrase
from reasoning.packing import Tokens, pack, room
from reasoning.pretrained import Pretrained
from tests.encoders import write_encoder

CPU = torch.device("cpu")
TOLERANCE = 0.08 if matrix_dtype(CPU) == torch.bfloat16 else 1e-4


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_the_encoder_computes_what_transformers_does(tmp_path, family):
    reference = write_encoder(tmp_path, family)
    encoder = Encoder(Pretrained(str(tmp_path)), CPU)
    sequences = [encoder.tokenizer.encode(text).ids for text in ("a longer text", "dog", "cat")]
    packed = pack([Tokens(ids) for ids in sequences], CPU)
    states = encoder(packed)
    for segment, ids in enumerate(sequences):
        expected = reference(torch.tensor([ids])).last_hidden_state[0]
        assert torch.allclose(states[packed.segments == segment], expected, atol=TOLERANCE)


def test_branches_meet_only_through_the_prefix_and_in_no_order(tiny_encoder):
    encoder = Encoder(Pretrained(str(tiny_encoder)), CPU)

    def means(*branches):
        packed = pack([Tokens([0, 9, 8, 7], branches)], CPU)
        return packed.means(encoder(packed))

    assert torch.allclose(means([5, 6], [11]), means([11], [5, 6])[[0, 2, 1]], atol=TOLERANCE)
    del encoder.layers[1:]
    changed = (means([5, 6], [11]) - means([5, 6], [12])).abs().amax(1) > 0
    assert changed.tolist() == [True, False, True]


def test_dropout_is_for_training_alone(tiny_encoder):
    encoder = Encoder(Pretrained(str(tiny_encoder)), CPU)
    packed = pack([Tokens([0, 9, 8, 7, 2])], CPU)
    plain, encoder.dropout = encoder(packed), 0.3
    assert not torch.equal(encoder.train()(packed), plain)
    assert torch.equal(encoder.eval()(packed), plain)


def test_a_gpus_padding_changes_no_vector(tiny_encoder, monkeypatch):
    encoder = Encoder(Pretrained(str(tiny_encoder)), CPU)
    sequences = [Tokens(range(4, 4 + n), [[5, 6], [7]] * (n % 2)) for n in (9, 2, 14, 3, 10, 40)]
    plain = pack(sequences, CPU)
    monkeypatch.setattr("reasoning.packing.room", lambda ns, _: room(ns, torch.device("cuda")))
    padded = pack(sequences, CPU)
    assert len(padded.blocks) < len(plain.blocks) and len(padded.ids) > len(plain.ids)
    assert torch.allclose(*(p.means(encoder(p)) for p in (plain, padded)), atol=TOLERANCE)


def test_filler_rows_change_neither_vectors_nor_gradients(tiny_encoder, monkeypatch):
    encoder = Encoder(Pretrained(str(tiny_encoder)), CPU)
    encoder.adapt(layers=2, rank=4)
    packed = pack([Tokens(range(4, 40), [[5, 6], [7]]), Tokens(range(9, 39))], CPU)

    def result():
        states = encoder(packed)
        return states, torch.autograd.grad(states[:, 0].sum(), list(encoder.parameters()))

    assert usual_rows(len(packed.ids)) > len(packed.ids)
    filled = result()
    monkeypatch.setattr("reasoning.encoder.usual_rows", lambda rows: rows)
    torch.testing.assert_close(filled, result(), atol=TOLERANCE, rtol=0.02)


def test_merging_an_adapter_keeps_its_effect(tiny_encoder):
    encoder = Encoder(Pretrained(str(tiny_encoder)), CPU)
    packed = pack([Tokens([0, 9, 8, 7, 2])], CPU)
    plain = encoder(packed)
    encoder.adapt(layers=1, rank=4)
    assert torch.equal(encoder(packed), plain)
    for parameter in encoder.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    adapted = encoder(packed)
    encoder.merge()
    assert not list(encoder.parameters())
    assert (adapted - plain).abs().max() > 0.5
    assert torch.allclose(encoder(packed), adapted, atol=TOLERANCE)


@pytest.mark.parametrize("blocked", [True, False])
@pytest.mark.parametrize("rank", [0, 3])
def test_a_projection_has_the_gradients_of_its_formula(monkeypatch, blocked, rank):
    if not blocked:
        monkeypatch.setattr("torch.backends.mkldnn.is_available", lambda: False)
    torch.manual_seed(rank)
    weight, bias, direction = torch.randn(70, 33), torch.randn(70), torch.randn(5, 70)
    shapes = (5, 33), (rank, 33), (70, rank)
    x, down, up = (torch.randn(shape, requires_grad=True) for shape in shapes)
    frozen, inputs = Frozen(weight, bias), [x, down, up] if rank else [x]
    found = project(x, frozen, *((down, up) if rank else (None, None)))
    expected = x @ (weight + up @ down).T + bias
    results = [(y, torch.autograd.grad(y, inputs, direction)) for y in (found, expected)]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    assert torch.equal(frozen.dense(), weight)


def test_names_are_unit_vectors_even_when_the_cache_overflows(tiny_encoder, monkeypatch):
    embed = NameEmbedder(Encoder(Pretrained(str(tiny_encoder)), CPU))
    first = embed(["", "dog", "cat", "dog", "x " * 900])
    assert first.norm(dim=1).tolist() == pytest.approx([0, 1, 1, 1, 1])
    monkeypatch.setattr("reasoning.names.CAPACITY", 1)
    assert torch.allclose(embed(["cat", "", "dog"]), first[[2, 0, 1]], atol=1e-6)


def test_prepared_names_outlast_the_process_but_not_the_encoder(
    tiny_encoder, tmp_path, monkeypatch
):
    folder, names = shutil.copytree(tiny_encoder, tmp_path / "encoder"), ["dog", "a cat", "dog"]

    def prepared():
        """The embedder, and the calls that its encoder has had."""
        encoder, calls = Encoder(Pretrained(str(folder)), CPU), []
        encoder.register_forward_hook(lambda *_: calls.append(1))
        embed = NameEmbedder(encoder)
        for task in embed.preparations(names, tmp_path / "cache"):
            task()
        return embed, calls

    expected = NameEmbedder(Encoder(Pretrained(str(folder)), CPU))(["", *names])
    assert len(prepared()[1]) == 1
    embed, calls = prepared()
    assert not calls
    monkeypatch.setattr("reasoning.names.CAPACITY", 1)
    embed(["three", "passing", "names"])
    torch.testing.assert_close(embed(["", *names]), expected)
    assert len(calls) == 1
    next((tmp_path / "cache").rglob("*.npy")).write_bytes(b"damaged")
    torch.testing.assert_close(prepared()[0](["", *names]), expected)
    write_encoder(folder, "bert")
    assert not torch.allclose(prepared()[0](["", *names]), expected, atol=0.01)


@pytest.mark.parametrize(
    "spelling",
    ["suppliedBy", "SUPPLIED_BY", "SuppliedBy", "ex:supplied-by", "http://x.test/v#suppliedBy"],
)
def test_spellings_of_a_relation_read_alike(spelling):
    assert relation_phrase(spelling) == "supplied by"


def test_a_damaged_or_incomplete_encoder_is_named(tmp_path, tiny_encoder):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    (folder / "model.safetensors").write_bytes(b"not weights")
    with pytest.raises(ModelError, match="is damaged"):
        Encoder(Pretrained(str(folder)), CPU)
    (folder / "tokenizer.json").unlink()
    with pytest.raises(ModelError, match=r"lacks tokenizer\.json"):
        Encoder(Pretrained(str(folder)), CPU)


@pytest.mark.parametrize("name", ["tpu", "cuda:99", "cuda:x"])
def test_an_unusable_device_is_refused(name):
    with pytest.raises(InputError, match="cpu"):
        choose_device(name)
