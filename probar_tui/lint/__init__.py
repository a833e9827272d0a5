"""Finds what breaks a site, without running it.

A linter reads one file alone, and gives its `Facts`: findings, and what the file needs and offers.
    html (with tokens, tags, importmap), css, javascript (with scopes), webassembly, json; v8 judges as a browser
The facts are then checked against each other. That is cheap, so it is done anew after every save.
    site: URLs to files    links: do they lead anywhere    realms: pages, workers and their scripts    glue
`engine` does both and keeps the facts; `live` keeps it going in a process of its own, which runs `worker`.
"""
