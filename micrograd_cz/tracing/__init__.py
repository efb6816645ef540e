"""Tracing of a function of one sample, and its execution on arrays over a batch.

Read in this order: `ir.py`, `tracer.py` (function → graph), `passes.py` (graph → graph),
`scheduling.py` (graph → program), `executor.py` and `kernels.py` (program → NumPy calls).
`compiler.py` decides with `effects.py` (which uses `snapshot.py` and `bytecode.py`) whether a trace
is valid, and `batch.py` runs the program or the scalar loop.
"""
