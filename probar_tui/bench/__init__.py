"""Benchmarks of the app: measuring playbooks, baselines and their comparison, and flame graphs."""
