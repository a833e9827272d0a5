"""Chromium's DevTools protocol, for what Playwright has no call for.

threads   a page and its workers, each with a session of its own
sampler   the CPU profiler
inspector the debugger
"""
