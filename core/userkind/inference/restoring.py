"""A saved extractor, made ready to run again."""

from userkind import discovery
from userkind.errors import UserkindError, blaming
from userkind.inference import folder
from userkind.inference.manifest import SavedExtractor
from userkind.networks import Compiled, Conversion, Network
from userkind.plugin import Backbone, Context, Extractor
from userkind.registry import configured


def restore(
    instance: str, saved: SavedExtractor, files: folder.Files, context: Context
) -> Extractor:
    if ("extractor", saved.use) not in discovery.catalogue().offers:
        failures = discovery.catalogue().failures
        broken = [
            f"It is broken here ({f.reason})." for f in failures if f.package == saved.package
        ]
        raise UserkindError(
            f"The model needs the extractor {saved.use}, from the package {saved.package}. "
            + (broken[0] if broken else "Install that, and see `userkind plugins list`.")
        )
    cls = discovery.extractor(saved.use)
    if cls.revision != saved.revision:
        raise UserkindError(
            f"The model was trained with revision {saved.revision} of the extractor {saved.use}, "
            f"and revision {cls.revision} is installed. Train it again, or install the version of "
            f"{saved.package} that it was trained with."
        )
    extractor = configured(cls, instance, saved.options, context)
    extractor.state = folder.unpack_state(instance, files)

    def network(conversion: Conversion | None) -> Network | None:
        if conversion is None:
            return None
        if conversion.file not in files:
            raise UserkindError(f"The model lacks its file {conversion.file}. Copy it again.")
        return Network(conversion, files[conversion.file], context.device)

    if isinstance(extractor, Backbone) and (held := saved.backbone):
        graphs = network(held.frozen), network(held.tuned)
        extractor.compiled = Compiled(
            held.origin, folder.fingerprint(extractor), *graphs, held.width
        )
    with blaming(f"extractor {cls.name}"):
        _ = extractor.output  # it may depend on a state that is damaged
    return extractor
