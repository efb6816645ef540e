from micrograd_cz import MLP, DAGNetwork
from tests.helpers import assert_same_weights


def test_outputs_are_in_the_last_layer_whatever_their_depth():
    graph = DAGNetwork({(2, 1): 1, (4, 1): 1, (3, 4): 1, (5, 3): 1, (5, 0): 1}).graph
    assert graph.layers == ((1,), (4,), (3,), (2, 5))
    assert graph.order == (4, 3, 2, 5)
    assert (graph.get_sources(5), graph.get_sources(2)) == ((0, 3), (1,))
    assert (graph.get_successors(1), graph.is_layered, graph.weight_count) == ((2, 4), False, 5)


def test_edges_of_an_mlp_give_a_layered_graph():
    mlp = MLP(2, [3, 2], activation="tanh", output="softmax", seed=0)
    net = DAGNetwork(mlp.get_edge_weights(), "tanh", "softmax")
    assert (net.graph.is_layered, net.graph.name) == (True, "2-3-2")
    assert_same_weights(net.graph.to_matrices(net.weights()), mlp.weights())
    assert [y.data for y in net([1, 2])] == [y.data for y in mlp([1, 2])]
