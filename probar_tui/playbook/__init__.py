"""The playbook format. Nothing here starts a browser.

model, assertions          the keys
load, discover, detective  opening a file; finding files; reading a Doc Detective spec
graph                      the machine, indexed
code, parts                compiling a playbook's JavaScript; walking its actions
static, misspelt_keys      what is wrong before it runs
matrix                     its browsers, viewports and themes
"""
