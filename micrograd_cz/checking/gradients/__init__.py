"""`gradcheck`: the comparison of a gradient with finite differences."""
