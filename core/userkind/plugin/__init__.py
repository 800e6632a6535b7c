"""All that a plugin author imports."""

from userkind.accounts import Post
from userkind.errors import UserkindError, listing, needing
from userkind.fields import WEB_ADDRESS, is_default_picture
from userkind.plugin.backbone import Backbone, BackboneOptions, Unusable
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
    one_field,
)
from userkind.plugin.graph import Graph, Tensor
from userkind.plugin.head import Head
from userkind.plugin.hooks import hookimpl
from userkind.plugin.reader import Activity, Profile, Reader, html_to_text
from userkind.plugin.segments import Segments
from userkind.plugin.text import Kind, Text, Tokens, word_key

__all__ = [
    "WEB_ADDRESS",
    "Activity",
    "Array",
    "Backbone",
    "BackboneOptions",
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
    "Unusable",
    "UserkindError",
    "hookimpl",
    "html_to_text",
    "is_default_picture",
    "listing",
    "needing",
    "one_field",
    "word_key",
]
