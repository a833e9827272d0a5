"""Playbooks: the format, its checks, path planning and the runner."""
