"""HTTP and hot reload.

app, listen, tls                    the server, its sockets and its certificate
accepting                           when accepting a connection fails
policy                              hosts, origins and headers
site, static, answer, views         answering from the folder: files, listings and errors
content, response_cache, sendfile   doing that quickly
inject                              the client's tag in a page
proxy, shaping, holds               backends; a slow network; breakpoints on requests
build, reload, pages                from a saved file to the pages that hear of it
traffic, events                     counts, and what all of these publish
"""
