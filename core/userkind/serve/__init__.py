"""A model behind HTTP."""

from userkind.errors import needing

with needing("serve", "Serving"):
    from userkind.serve.app import create_app

__all__ = ["create_app"]
