"""`Stepper`: the chain rule over a graph of Values."""
