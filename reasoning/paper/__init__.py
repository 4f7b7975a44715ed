"""The `paper` preset: RaB-PR (Wang et al. 2021) as published, with its ablations."""
