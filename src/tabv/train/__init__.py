"""Training of the two policies and the selector, in JAX."""
