"""The Textual dashboard: a view of the workspace's events and results."""
