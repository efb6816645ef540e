"""`diagnose_gradient`: the catalog of mistakes in a backpropagation, and the search among them."""
