"""Parts any network into a trunk, whose features are cached, and the top layers to fine-tune."""

from torch import fx, nn
from torch.fx.passes.split_module import split_module

from userkind.plugin import UserkindError

TOP_SHARE = 0.1  # of the weights, at least: in VGG16, the second dense layer


def split_off_top(network: nn.Module) -> tuple[nn.Module, nn.Module]:
    """At the last place that one tensor alone passes and that has enough weights after it."""
    try:
        traced = fx.symbolic_trace(network)
    except Exception as error:
        raise UserkindError(
            f'This backbone cannot be parted ({error}). Set tune = "all".'
        ) from None
    nodes = [node for node in traced.graph.nodes if node.op != "get_attr"]
    left = TOP_SHARE * sum(weight.numel() for weight in network.parameters())
    top: set[fx.Node] = set()
    needed: set[fx.Node] = set()
    for node in reversed(nodes[2:]):
        top.add(node)
        needed = {
            n for n in (*needed, *node.all_input_nodes) if n not in top and n.op != "get_attr"
        }
        if node.op == "call_module":
            left -= sum(w.numel() for w in traced.get_submodule(str(node.target)).parameters())
        if left <= 0 and len(needed) == 1:
            parts = split_module(traced, network, lambda node: int(node in top))
            return parts.get_submodule("submod_0"), parts.get_submodule("submod_1")
    raise UserkindError('This backbone cannot be parted. Set tune = "all".')
