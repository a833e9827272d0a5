"""The Load tab: choose a test, and watch it run."""
