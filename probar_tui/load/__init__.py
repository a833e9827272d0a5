"""Load tests.

What to do      scenario (the file), flags and assertions make a `plan`; pageload drafts a scenario from a real visit
The generator   a process of its own: generator starts users and arrivals, wire speaks HTTP, tally counts each second
The run         run starts generators, here or on a cluster, and the local app's server (target); totals merges ticks
The result      result, with analysis: phases, knee and chances; compare holds two results against each other
"""
