"""Backpropagation one step at a time: over a graph of Values, and over the neurons of a network.

`Stepper` (stepper.py) and `BackpropTrace` (trace.py) are both a `Cursor` over `Step`s. Every
number comes from the engine; this package only arranges the numbers into equations. The course's
recurrence is in neuron_form.py, and its matrix form in matrix_form.py.
"""
