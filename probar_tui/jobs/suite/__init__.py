"""The parts of the test job, whose front door is `jobs/test.py`.

options    which playbooks to run, and how
plan       the runs that the options come to: filters, shards, and who saves the storage that others load
schedule   which run a worker takes next
workers    plays the runs, with retries
results    the events and the result
history    each playbook's last result, for --last-failed and the dashboard
stored     a suite's result as JSON holds it
"""
