"""`backprop`: the course's algorithm over the neurons of a network."""
