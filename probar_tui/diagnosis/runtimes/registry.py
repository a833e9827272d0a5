"""Every runtime that probar knows. To add one, add its description here. The first that finds a crash names it."""

from probar_tui.diagnosis.runtimes import (
    browser,
    dotnet,
    emscripten,
    exit_code,
    go,
    godot,
    pyodide,
    rust,
    sanitizers,
    unity,
)

RUNTIMES = (
    sanitizers.RUNTIME,
    go.RUNTIME,
    rust.RUNTIME,
    dotnet.RUNTIME,
    godot.RUNTIME,
    unity.RUNTIME,
    pyodide.RUNTIME,
    emscripten.RUNTIME,
    exit_code.RUNTIME,
    browser.RUNTIME,
)
