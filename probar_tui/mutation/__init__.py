"""Changes one instruction of the user's code at a time, to see whether the playbooks notice.

mutants      the changes that can be made to a module
bookkeeping  the instructions that are the compiler's own, and not worth changing
choosing     which of the mutants to try: filters, a sample, a shard
trial        one playbook's run with one mutant
results      what came of them, and the score
"""
