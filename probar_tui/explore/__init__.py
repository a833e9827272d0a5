"""Tries an app with no playbook until something fails, and writes the shortest playbook that shows it.

moves      what a user can do, and the same as a playbook's actions
words      the texts and numbers that a module's own code mentions
choosing   which moves to try next
corpus     the sequences that have reached something new, from one exploration to the next
guard      answers the requests that must not leave the machine
page       one fresh page, in which moves are made
drafts     the playbooks that pages are opened with, and that findings are written as
findings   what went wrong, and when two failures are the same
shrinking  takes away all that a failure does not need
stuck      ends a check with real input that can get no further
explorer   the loop
"""
