"""The playbook format. Nothing here starts a browser.

model, assertions, mocks   the keys
include, expand            other files' functions and events; writing out `do` and `cases`
load, discover, detective  opening a file; finding files; reading a Doc Detective spec
graph                      the machine, indexed
code, parts                compiling a playbook's JavaScript; walking its actions
static, misspelt_keys      what is wrong before it runs
write                      saving one that probar has drafted
matrix                     its browsers, viewports and themes
"""
