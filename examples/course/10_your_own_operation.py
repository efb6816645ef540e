"""An operation is a function and its derivative. gradcheck tests that they are consistent."""

import math

from micrograd_cz import Value, define_op, gradcheck

arctan = define_op("arctan", math.atan, lambda x: 1 / (1 + x * x))
x = Value(2)
arctan(x).backward()
print(f"arctan′(2): {x.grad:.4f}, expected 0.2")
print(f"its check: {gradcheck(arctan, 2).status}, expected pass")

# Two inputs need two derivatives. The second one here lacks its minus sign.
angle = define_op("angle", math.atan2, lambda y, x: (x / (x * x + y * y), y / (x * x + y * y)))
report = gradcheck(lambda a, b: arctan(angle(a, b)) * a, [1, 2])
print(report)
print(f"failing operation: {report.culprits[0]}, expected angle")
