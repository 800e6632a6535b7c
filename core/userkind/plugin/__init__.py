"""All that a plugin author imports."""

from userkind.accounts import Post
from userkind.errors import UserkindError, listing, needing
from userkind.fields import ANY_DATA_URL, WEB_ADDRESS, is_default_picture
from userkind.files import encoding_of
from userkind.plugin.backbone import Backbone, BackboneOptions, Unusable
from userkind.plugin.digests import Digests
from userkind.plugin.extractor import (
    Array,
    Bag,
    Context,
    Dense,
    Extractor,
    Sequences,
    Settings,
    Sparse,
    SparseRows,
    State,
    numbered,
    one_field,
    texts_of,
)
from userkind.plugin.graph import Graph, Tensor
from userkind.plugin.head import Head, JointHead, JointOptions
from userkind.plugin.hooks import hookimpl
from userkind.plugin.reader import Activity, Profile, Reader, html_to_text
from userkind.plugin.segments import Segments
from userkind.plugin.template import Template
from userkind.plugin.text import Kind, Text, Tokens, word_key
from userkind.plugin.tokenising import folded, tokens
from userkind.plugin.trainable import Trainable

__all__ = [
    "ANY_DATA_URL",
    "WEB_ADDRESS",
    "Activity",
    "Array",
    "Backbone",
    "BackboneOptions",
    "Bag",
    "Context",
    "Dense",
    "Digests",
    "Extractor",
    "Graph",
    "Head",
    "JointHead",
    "JointOptions",
    "Kind",
    "Post",
    "Profile",
    "Reader",
    "Segments",
    "Sequences",
    "Settings",
    "Sparse",
    "SparseRows",
    "State",
    "Template",
    "Tensor",
    "Text",
    "Tokens",
    "Trainable",
    "Unusable",
    "UserkindError",
    "encoding_of",
    "folded",
    "hookimpl",
    "html_to_text",
    "is_default_picture",
    "listing",
    "needing",
    "numbered",
    "one_field",
    "texts_of",
    "tokens",
    "word_key",
]
