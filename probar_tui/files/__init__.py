"""The served folder, with no HTTP in sight.

mime, packed           types by extension; compressed files
access                 what is never served
resolve, similar       from the path of a URL to a file, or to those that it may have meant
scan, stamp, tree      reading folders, and finding what changed
watch, notify, ignore  keeping up with changes, and which of them matter
index                  the snapshot that views read
"""
