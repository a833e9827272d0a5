"""The Files tab: the served tree with its heat map, and the requests."""
