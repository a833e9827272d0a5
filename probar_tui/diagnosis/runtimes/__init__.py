"""How each runtime says that it has crashed or exited, and what it throws on purpose.

base      the `Runtime` description, and the `Output` that it reads
registry  the list of all runtimes
The other files describe one runtime each, and name the source that the description was checked against.
"""
