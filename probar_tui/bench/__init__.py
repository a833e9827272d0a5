"""Benchmarks of the app.

measure  repeats playbooks and takes their figures
metrics  baseline files, and the comparison of two sets of figures
units    which way is better, and converting units
flame    a CPU profile as a tree of calls
"""
