"""The Lint tab: findings by file, and the source of the selected one."""
