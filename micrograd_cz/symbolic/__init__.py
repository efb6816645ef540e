"""Expression trees, and their printers for text, LaTeX and MathML.

`expressions` defines the nodes, `namespace` lets an operation's rule build them, and `evaluation`
computes them. An `Equation` arranges a tree as a student writes it. `typesetting` inserts the
parentheses once, for the three printers `text`, `latex` and `mathml`.
"""
