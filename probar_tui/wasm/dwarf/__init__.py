"""DWARF 2 to 5, read with pyelftools. Its addresses count from the start of the code section's contents.

info         the units of a module, and what they say of an offset
entries      a unit's tree of entries
lines        a unit's line table
locations    where a variable is, at some instruction
types        the names, sizes and members of types
reader       a value's number, its members and what it points at
containers   what arrays, strings, vectors and smart pointers hold
values       variables as text
variables    what a frame can see, and expressions on that

pyelftools takes about 50 microseconds for each entry or row, which is seconds for one large unit. So `entries` and
`lines` have two loops of our own: one steps over entries, and one runs a line program.
"""
