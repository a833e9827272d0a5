"""The served folder: scanning, MIME types, ignore rules and URL resolution."""
