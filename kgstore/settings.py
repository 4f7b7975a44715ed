"""whypath's environment variables. Other programs' variables are never read."""

import os


def setting(name: str) -> str | None:
    """`WHYPATH_NAME`, less the spaces and line end that a file of variables may leave on it."""
    padding = "\r\n" if name.endswith("PASSWORD") else None
    return os.environ.get(f"WHYPATH_{name}", "").strip(padding) or None
