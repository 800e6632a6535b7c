"""Parts a network into a trunk, whose features are cached, and the top layers to fine-tune."""

from collections.abc import Iterable

from timm.layers import get_notrace_functions, get_notrace_modules
from torch import fx, nn

from userkind.plugin import UserkindError

TOP_SHARE = 0.1  # of the weights, at least: in VGG16, the second dense layer


class _Tracer(fx.Tracer):
    """Leaves whole the layers that timm knows cannot be traced."""

    def __init__(self) -> None:
        super().__init__(autowrap_functions=tuple(get_notrace_functions()))

    def is_leaf_module(self, m: nn.Module, name: str) -> bool:
        return isinstance(m, tuple(get_notrace_modules())) or super().is_leaf_module(m, name)


def split_off_top(network: nn.Module) -> tuple[nn.Module, nn.Module]:
    """At the last place that one tensor alone passes and that has enough weights after it."""
    try:
        nodes = [node for node in _Tracer().trace(network).nodes if node.op != "get_attr"]
    except Exception as error:
        raise UserkindError(
            f'This backbone cannot be parted ({error}). Set tune = "all".'
        ) from None
    left = TOP_SHARE * _size(network)
    needed: set[fx.Node] = set()
    for place in range(len(nodes) - 1, 1, -1):
        node = nodes[place]
        needed = {n for n in (*needed, *node.all_input_nodes) if n != node and n.op != "get_attr"}
        left -= _size(network.get_submodule(node.target)) if node.op == "call_module" else 0
        if left <= 0 and len(needed) == 1:
            cut = needed.pop()
            top = _part(network, cut, nodes[place:-1], *nodes[-1].args)
            return _part(network, nodes[0], nodes[1:place], cut), top
    raise UserkindError('This backbone cannot be parted. Set tune = "all".')


def _size(module: nn.Module) -> int:
    return sum(weight.numel() for weight in module.parameters())


def _part(network: nn.Module, start: fx.Node, steps: Iterable[fx.Node], end: fx.Node) -> nn.Module:
    graph = fx.Graph()
    copies = {start: graph.placeholder("x")}
    for node in steps:
        # Whatever is not copied yet is a weight.
        copies[node] = graph.node_copy(node, lambda n: copies.get(n) or graph.node_copy(n))
    graph.output(copies[end])
    return fx.GraphModule(network, graph)
