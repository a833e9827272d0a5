"""The actions of a Doc Detective spec.

step     one step of a spec, as an `Action`
base     what they share
inside   those that work in the page
outside  HTTP, shell and code
values   variables, outputs and patterns
"""
