"""Why a page is blank: what pages report, joined with the requests that they made and the modules that they got."""
