import string

import pytest
import torch
import transformers
from safetensors.torch import load_file

from kgstore.errors import InputError, ModelError
from reasoning.paper.encoders import TextSide, pinned
from reasoning.paper.hub_encoder import HubEncoder
from reasoning.paper.tuning import tuned_weights
from reasoning.paper.vectors import ChoiceVectors
from reasoning.presets import load_model
from reasoning.training.loop import Run
from retrieval.question import Question

CPU = torch.device("cpu")
FAMILIES = ["bert", "roberta", "electra", "xlnet", "deberta", "deberta-v2"]
QUESTIONS = [
    Question.of("which is colder", ["ice", "a cup of tea"]),
    Question.of("why", ["so", "no", "because it is"]),
]


def write_family(folder, family):
    """A tiny random encoder, with its family's own kind of tokenizer."""
    letters = [*string.ascii_lowercase, *string.digits]
    marks = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<sep>", "<cls>", "<eop>", "<eod>"]
    marks += ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens = [*marks, *letters, "Ġ", "▁", *(f"##{letter}" for letter in letters)]
    numbers = {token: number for number, token in enumerate(tokens)}
    pieces = [(token, -1.0) for token in tokens]
    tokenizer = {
        "bert": lambda: transformers.BertTokenizer(numbers),
        "electra": lambda: transformers.BertTokenizer(numbers),
        "roberta": lambda: transformers.RobertaTokenizer(numbers, []),
        "deberta": lambda: transformers.DebertaTokenizer(numbers, []),
        "deberta-v2": lambda: transformers.DebertaV2Tokenizer(pieces),
        "xlnet": lambda: transformers.XLNetTokenizer(pieces),
    }[family]()
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 32, "embedding_size": 16, "type_vocab_size": 2}
    if family == "xlnet":
        sizes = {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 32}
    if family.startswith("deberta"):
        sizes |= {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        initializer_range=0.2,
        **sizes,
    )
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.mark.parametrize("family", FAMILIES)
def test_a_frozen_encoder_gives_each_choices_own_cls_vector(tmp_path, family):
    model, tokenizer = write_family(tmp_path, family)
    side = TextSide(pinned(str(tmp_path)))
    vectors = ChoiceVectors(side, b"", CPU)
    expected = []
    for question in QUESTIONS:
        for choice in question.distinct_choices:
            inputs = tokenizer(question.text, choice, return_tensors="pt")
            [s] = model(**inputs).last_hidden_state[inputs["input_ids"] == tokenizer.cls_token_id]
            expected.append(s)
    found, expected = torch.cat(vectors(QUESTIONS)), torch.stack(expected)
    # RoBERTa takes the project's own encoder, which may multiply in bfloat16.
    assert torch.allclose(found, expected, atol=0.03 if family == "roberta" else 1e-4)
    assert torch.cdist(found, expected).argmin(1).tolist() == list(range(5))
    with pytest.raises(InputError, match="Shorten them"):
        vectors([Question.of("a " * 600, ["b", "c"])])


@pytest.mark.parametrize("tuning", ["adapter", "full"])
@pytest.mark.parametrize("family", FAMILIES)
def test_tuning_changes_what_it_should_and_is_restored(tmp_path, family, tuning):
    model, _ = write_family(tmp_path / "encoder", family)
    side = TextSide(pinned(str(tmp_path / "encoder")), tuning, adapter_rank=2)
    run = Run("text", tmp_path / "checkpoint", {}, 0, 0, 0)
    labelled = [Question(**vars(Question.of(q.text, q.choices)) | {"answer": 0}) for q in QUESTIONS]
    (tmp_path / "tuned").write_bytes(
        weights := tuned_weights(side, labelled, labelled, run, 2, CPU)
    )
    names = set(load_file(tmp_path / "tuned"))
    if tuning == "full":
        assert names == set(dict(model.named_parameters()))
    else:
        assert names
        assert all("lora_" in name for name in names)
    first, second = (torch.cat(ChoiceVectors(side, weights, CPU)(QUESTIONS)) for _ in range(2))
    assert torch.equal(first, second)
    assert not torch.allclose(first, HubEncoder(side, CPU)(QUESTIONS), atol=1e-5)


def test_a_tuned_encoder_is_saved_with_the_model(whypath, train, tmp_path):
    write_family(tmp_path / "electra", "electra")
    tuning = ["--encoder", tmp_path / "electra", "--tuning", "adapter", "--text-epochs", 1]
    whypath(*train, *tuning, "--out", tmp_path / "model")
    [tuned] = load_model(tmp_path / "model", CPU).vectors(QUESTIONS[:1])
    [raw] = ChoiceVectors(TextSide(pinned(str(tmp_path / "electra"))), b"", CPU)(QUESTIONS[:1])
    assert not torch.allclose(tuned, raw, atol=1e-4)


def test_cached_vectors_need_no_encoder_and_survive_damage(tmp_path, tiny_encoder):
    side = TextSide(pinned(str(tiny_encoder)))
    made = torch.cat(ChoiceVectors(side, b"", CPU, tmp_path)(QUESTIONS))
    cached = ChoiceVectors(side, b"", CPU, tmp_path)
    assert torch.equal(torch.cat(cached(QUESTIONS[::-1])[::-1]), made)
    assert "encode" not in vars(cached)
    [file] = tmp_path.glob("*/*.safetensors")
    del cached
    file.write_bytes(b"damaged")
    assert torch.equal(torch.cat(ChoiceVectors(side, b"", CPU, tmp_path)(QUESTIONS)), made)


def test_other_families_are_refused_by_name(tmp_path):
    with pytest.raises(ModelError, match="does not describe an encoder"):
        pinned(str(tmp_path))
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelError, match="is a gpt2 model"):
        pinned(str(tmp_path))
