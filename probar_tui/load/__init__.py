"""Load tests.

What to do      scenario (the file), its shapes, variables and rows; flags; assertions and jsonpath. They make a `plan`
Writing one     drafting/, from a HAR file or a playbook's run; pageload, from the dashboard's last visit
The generator   a process of its own: generator starts users and arrivals, tally counts each second
A plain user    wire speaks HTTP over a route, with bytes made once by message; head, usual and samples read a reply
A session       session adds cookies and redirects; step and template fill in variables; reply and unpack check bodies
The run         run starts generators, here or on a cluster, and the local app's server (target); totals merges ticks
The result      result, with analysis: phases, knee and chances; compare holds two results against each other
"""
