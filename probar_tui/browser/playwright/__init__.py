"""Browsers that Playwright drives.

driver          Playwright's Node.js process
browser, flags  browser processes and their arguments
tab, input      one page, and gestures on it
interception    responses from servers that are not probar's
downloads       the files that a page saves
storage         saving and loading cookies, local storage and IndexedDB
worklets        errors in worklets
session         a page's DevTools session
errors          Playwright's errors as `PageFailure`s
"""
