"""The served folder, with no HTTP in sight.

mime      types by extension                  access    what is never served
resolve   a URL's path to a file              stamp     telling one version of a file from the next
scan      reading folders, finding changes    index     the snapshot that views read
watch     the thread that keeps it live       ignore    which changes matter to a page
"""
