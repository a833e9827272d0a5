"""probar: serve, reload and test a WebAssembly app from one terminal window.

The modules are internal; the commands, flags, JSON and routes are the interface. docs/architecture.md has the layers.
"""

__version__ = "0.1.0"
