"""Tests of probar on real things: apps built here with real toolchains, and builds that others have published."""
