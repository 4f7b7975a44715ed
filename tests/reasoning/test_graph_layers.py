import math

import pytest
import torch

from reasoning.graph.attention import attend
from reasoning.graph.compgcn import CompGCN
from reasoning.graph.path_gru import PathGRU


def test_compgcn_on_a_worked_example():
    """Facts a→b and c→b, and a lone d. The matrices scale by 1, 10 and 100, to show in the sums.

    a: self 1·2, and b's inverse message 100·(2·7)
    b: self 2·2, and the mean of 10·(1·5) and 10·(3·6)
    c: self 3·2, and b's inverse message 100·(2·8)
    d: self 4·2
    """
    layer = CompGCN(1, 1)
    scales = {"w_self": 1, "w_original": 10, "w_inverse": 100, "w_relation": -1}
    weights = {f"{name}.weight": torch.tensor([[float(scale)]]) for name, scale in scales.items()}
    layer.load_state_dict(weights | {"loop": torch.tensor([2.0])})
    h = torch.tensor([[1.0], [2.0], [3.0], [4.0]])
    z = torch.tensor([[[5.0], [6.0]], [[7.0], [8.0]]])
    new_h, new_z = layer(h, z, torch.tensor([[0, 1], [2, 1]]))
    assert new_h.flatten().tolist() == [1402, 119, 1606, 8]
    assert torch.equal(new_z, -z)


def test_compgcn_treats_batched_graphs_as_it_does_each_alone():
    torch.manual_seed(0)
    layer, h, z = CompGCN(4, 3), torch.randn(7, 4), torch.randn(2, 5, 4)
    ends = torch.tensor([[0, 1], [1, 2], [3, 4], [5, 4], [6, 3]])
    together, _ = layer(h, z, ends)
    first, second = layer(h[:3], z[:, :2], ends[:2])[0], layer(h[3:], z[:, 2:], ends[2:] - 3)[0]
    assert torch.allclose(together, torch.cat([first, second]), atol=1e-6)


def test_both_directions_of_the_gru_read_the_whole_path():
    torch.manual_seed(0)
    gru, concepts, relations = PathGRU(4, 3), torch.randn(3, 1, 4), torch.randn(2, 1, 4)
    for end in (0, -1):
        changed = concepts.clone()
        changed[end] += 1
        assert (gru(changed, relations) != gru(concepts, relations)).all()


def test_attention_leaves_room_for_none_of_the_paths():
    logits = torch.tensor([math.log(2), math.log(5), -20.0, 500.0])
    weights, log_z = attend(logits, torch.tensor([0, 0, 1, 3]))
    assert weights.tolist() == pytest.approx([2 / 8, 5 / 8, 0, 1], abs=1e-6)
    assert log_z.tolist() == pytest.approx([math.log(8), math.log(8), 0, 500], abs=1e-6)


@pytest.mark.parametrize(
    ("composition", "expected"),
    [
        ("product", [1 * 5, 2 * 6, 3 * 7, 4 * 9]),
        ("subtraction", [-4, -4, -4, -5]),
        ("correlation", [74 / 2, 67 / 2, 64 / 2, 65 / 2]),  # 5+12+21+36, 6+14+27+20, …, over √4
    ],
)
def test_compgcn_sends_the_composition_of_the_neighbour_and_the_relation(composition, expected):
    layer = CompGCN(4, 4, composition)
    layer.w_original.weight.data = torch.eye(4)
    h, z = (
        torch.tensor([[1.0, 2, 3, 4], [0, 0, 0, 0]]),
        torch.tensor([5.0, 6, 7, 9]).repeat(2, 1, 1),
    )
    assert layer(h, z, torch.tensor([[0, 1]]))[0][1].tolist() == pytest.approx(expected)


def test_an_interleaved_gru_reads_concepts_and_relations_in_turn():
    gru = PathGRU(4, 3, bidirectional=False, interleaved=True)
    walk = torch.randn(5, 2, 4)
    assert torch.equal(gru(walk[::2], walk[1::2]), gru.gru(walk)[1][0])
