"""Real browsers, through Playwright."""
