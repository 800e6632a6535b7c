"""All that a plugin author imports."""

from userkind.accounts import Post
from userkind.errors import UserkindError
from userkind.plugin.extractor import (
    Array,
    Bag,
    Context,
    Dense,
    Extractor,
    Settings,
    Sparse,
    SparseRows,
    State,
)
from userkind.plugin.graph import Graph, Tensor
from userkind.plugin.head import Head
from userkind.plugin.hooks import hookimpl
from userkind.plugin.reader import Activity, Profile, Reader, html_to_text
from userkind.plugin.segments import Segments
from userkind.plugin.text import Kind, Text, Tokens, word_key

__all__ = [
    "Activity",
    "Array",
    "Bag",
    "Context",
    "Dense",
    "Extractor",
    "Graph",
    "Head",
    "Kind",
    "Post",
    "Profile",
    "Reader",
    "Segments",
    "Settings",
    "Sparse",
    "SparseRows",
    "State",
    "Tensor",
    "Text",
    "Tokens",
    "UserkindError",
    "hookimpl",
    "html_to_text",
    "word_key",
]
