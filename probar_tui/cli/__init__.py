"""One file a command. Engines are imported inside the command bodies, so that `--help` stays quick."""
