"""The parts of PyTorch Geometric that the preset uses."""

import warnings

with warnings.catch_warnings():  # Users can do nothing about what PyTorch Geometric calls.
    warnings.filterwarnings("ignore", message="`torch.jit.script` is deprecated")
    from torch_geometric.nn import GCNConv, TransE
    from torch_geometric.utils import softmax

__all__ = ["GCNConv", "TransE", "softmax"]
