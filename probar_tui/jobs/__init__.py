"""One file for each job: options in, events out, a result back. Both front ends call these.

serve, lint, doctor             the server with its watcher; lint as files change; this machine
check, init, scaffold           booting an app, and writing its first playbook
test, record, replay, bench     the jobs that play runs
suite/, watch_tests, merge      the parts of `test`; its --watch; joining shards
symbolize, size, modules        a pasted stack as source lines; what makes a module big; opening one
mutate, explore                 the changes that no playbook notices; the failures that none looks for
load, scenario, score           load tests; writing a scenario for one; the score
selection, build, environment   before a run: its playbooks, the build, the browser and the server
where                           refuses a folder and an address together
assembly                        puts a run together with its hooks
export, result                  a recording as a playbook; what every result says
"""
