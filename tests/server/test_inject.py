import codecs

import pytest

from probar_tui.server.inject import inject


@pytest.mark.parametrize(
    "marked",
    [
        "@",
        "@<p>no head</p><script>'<head>'</script>",
        "<!doctype html>@\n<header>x</header>",
        "<!DOCTYPE html>\r\n<HTML lang=en>\r\n<HEAD>@\r\n<base href='/x/'>",
        "<!-- <head> --><!doctype html><!-- --!><html><!--><head>@<!-- -->",
        "<?xml version='1.0'?>\n<!doctype html><html a=\"><head>\" b='>' c=d'e><head f = '>'>@<title>'</title>",
        "<!doctype html><html>@<body><textarea><head></textarea>",
        "<!doctype html>@<!-- never closed <head>",
        "<!-- é😀 --><!doctype html><head>@é",
    ],
)
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_the_tag_goes_before_the_first_element_and_nothing_else_changes(marked, bom, encoding):
    assert inject(bom + marked.replace("@", "").encode(encoding), "@") == (bom + marked.encode(encoding), None)


@pytest.mark.parametrize(
    ("meta", "charset"),
    [
        ("<meta charset=koi8-r>", "koi8-r"),
        ('<meta content="text/html; charset=gbk" http-equiv="Content-Type">', "gbk"),
        ("<meta charset='utf-16'>", "utf-8"),
        ("<!-- <meta charset=gbk> -->", None),
        ('<meta name=about content="charset=gbk">', None),
    ],
)
def test_a_charset_pushed_past_the_first_kilobyte_moves_to_the_header(meta, charset):
    assert inject(f"<head>{meta}".encode(), "x" * 80)[1] is None
    assert inject(f"<head>{meta:>1018}".encode(), "x" * 80)[1] == charset


def test_utf_16_with_no_mark_is_left_alone():
    page = "<!doctype html>".encode("utf-16-le")
    assert inject(page, "@") == (page, None)
