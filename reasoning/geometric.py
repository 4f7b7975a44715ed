"""The parts of PyTorch Geometric that whypath uses. The `default` preset needs none."""

import warnings

with warnings.catch_warnings():  # Users can do nothing about what PyTorch Geometric calls.
    warnings.filterwarnings("ignore", message="`torch.jit.script` is deprecated")
    from torch_geometric.data import Data, Dataset
    from torch_geometric.nn import GCNConv, TransE
    from torch_geometric.utils import softmax

__all__ = ["Data", "Dataset", "GCNConv", "TransE", "softmax"]
