"""The plugin contract as checks, for `userkind plugins check` and for pytest."""

from userkind.errors import needing

with needing("train", "Checking a plugin"):
    from userkind.checks.running import Check, CheckFailed, checks_of

__all__ = ["Check", "CheckFailed", "checks_of"]
