"""probar: serve, reload and test a WebAssembly app from one terminal window.

The modules are internal; the commands, flags, JSON and routes are the interface. Imports point down this list:

    cli        one file a command: parse flags, call down, print a report
    tui        the Textual dashboard
    reports    events and results as text, JSON and JUnit
    checking   boots an app with no playbook
    testing    builds, and starts a browser and a server          starter, doctor   behind `init` and `doctor`
    workspace  starts, joins and stops the engines
    debugger   pauses a playbook's run and takes commands
    playbook   the format, path planning and the runner          diagnosis   why a page is blank
    server     HTTP and hot reload          browser   Playwright
    page       the JavaScript that runs inside the user's page
    files      scanning, MIME types, URL resolution          wasm   the section reader
    core       errors, events, settings, units
"""

__version__ = "0.1.0"
