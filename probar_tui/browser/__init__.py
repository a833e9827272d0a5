"""Real browsers. Only this package imports Playwright.

tab, input    what a page offers, whichever driver is behind it
failure       what can go wrong in a page, and `FailureKind`
find, launch  finding a browser, starting it and ending it
selector_engine, outline
              selectors in the page's own world; a page as roles and names
cdp/          Chromium's own protocol: sessions on workers, the profiler and the debugger
playwright/   Chromium and Firefox, and WebKit where Playwright has a build
webkitgtk/    WebKit through WebDriver
"""
