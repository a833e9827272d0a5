"""The development server and hot reload."""
