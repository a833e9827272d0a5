"""What every layer shares: errors, events, settings, units and stored files."""
