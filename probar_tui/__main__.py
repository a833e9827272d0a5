"""`python -m probar_tui` is the `probar` command."""

from probar_tui.cli.main import main

main()
