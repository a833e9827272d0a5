"""WebKitGTK, driven through WebDriver.

browser    the process and its display
tab        one page
frames     a frame of it
webdriver  the session, and gestures
relay      a proxy that injects probar's scripts and receives their messages
"""
