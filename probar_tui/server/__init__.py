"""HTTP and hot reload.

app       the server: checks, routes, counts     listen    the sockets
policy    hosts, origins and their headers       static    one file as a response
content   bytes, validators and their cache      repeats   the short cut for a request seen before
inject    the client's tag in a page             views     error pages and listings
pages     connected pages and their WebSocket    reload    from changes to messages
traffic   counts, logs and heat                  events    what all of these publish
"""
