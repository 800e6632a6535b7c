"""Work on a table that comes in parts: in memory, or on disk and shared out among processes."""

from userkind.parts.engine import KEY, TO, Engine, Frames, Part, held, part_of, whole

__all__ = ["KEY", "TO", "Engine", "Frames", "Part", "held", "part_of", "whole"]
