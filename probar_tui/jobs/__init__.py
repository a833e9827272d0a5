"""One file for each job: options in, events out, a result back. Both front ends call these.

serve, lint, doctor             the server with its watcher; lint as files change; this machine
check, init, scaffold           booting an app, and writing its first playbook
test, record, replay, bench     the jobs that play runs
suite/, watch_tests, merge      the parts of `test`; its --watch; joining shards
symbolize, size, modules        a pasted stack as source lines; what makes a module big; opening one
mutate                          which changes to the code the playbooks do not notice
load, score                     load tests; the score
selection, build, environment   before a run: its playbooks, the build, the browser and the server
assembly                        puts a run together with its hooks
export, result                  a recording as a playbook; what every result says
"""
