"""Backpropagation one step at a time: over a graph of Values, and over the neurons of a network.

`Stepper` (graph/) and `BackpropTrace` (network/) are both a `Cursor` over `Step`s. explanations/
answers a question about one number. Every derivative comes from the engine; this package arranges
the numbers into equations. The course's recurrence is in network/neuron_form.py.
"""
