"""Events and results as text and JSON."""
