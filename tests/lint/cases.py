"""Sites with one fault each, and sites with none. A fault is `severity code file:line`, and words said of it."""

import gzip
import hashlib
from base64 import b64encode

from tests.modules import FUNCTION, HEADER, MODULE, SHARED_MEMORY, module, section

DOCTYPE = "<!DOCTYPE html>\n"
HASH = "sha384-" + b64encode(hashlib.sha384(b"1").digest()).decode()
MAP = '<script type="importmap">{"imports": {"lib": "./v/lib.js", "v/": "./v/"}}</script>'
BINDGEN = "const imports = {wbg: {__wbg_log_11() {}}};\nWebAssembly.instantiate(new URL('a_bg.wasm', import.meta.url), imports);\nwasm.%s();"
EMSCRIPTEN = "var ENVIRONMENT_IS_NODE, w = {a: f, b: g}; WebAssembly.instantiate(bytes, {a: w});"
SCHEMA = '{"properties": {"levels": {"items": {"$ref": "level.json"}}}}'
SCHEMAS = {"s/all.json": SCHEMA, "s/level.json": '{"type": "integer"}'}


def page(body, **others):
    return {"index.html": DOCTYPE + body, **{".".join(name.rsplit("_", 1)): text for name, text in others.items()}}


def app(code, head="", **others):
    return page(f"{head}<script type=module src=app.js></script>", app_js=code, **others)


def css(text, **others):
    return {"a.css": text, **others}


def wants(*names):
    return module([(*name.split("."), FUNCTION) for name in names])


def starts(imports):
    return f"const imports = {imports};\nWebAssembly.instantiateStreaming(fetch('a.wasm'), imports);"


def code(*instructions, locals_=b"\0", types=b"\1\x60\0\0", between=b""):
    body = locals_ + b"".join(instructions) + b"\x0b"
    return HEADER + section(1, types) + section(3, b"\1\0") + between + section(10, b"\1" + bytes([len(body)]) + body)


FAULTS = {
    "redeclared": (
        "error JS008 b.js:2",
        "already declared in a.js",
        page("<script src=a.js></script><script src=b.js></script>", a_js="var app", b_js="\nconst app = 1"),
    ),
    "two stars": (
        "error JS004 app.js:1",
        "both give one",
        app(
            "import {a} from './all.js'",
            all_js="export * from './b.js'; export * from './c.js'",
            b_js="export const a = 1",
            c_js="export const a = 1",
        ),
    ),
    "stale hash in a map": (
        "error LINK004 index.html:2",
        "./app.js",
        app("2", f'<script type=importmap>{{"integrity": {{"./app.js": "{HASH}"}}}}</script>'),
    ),
    "doctype": ("warning HTML001 a.html:1", "DOCTYPE", {"a.html": "<p>hi"}),
    "unclosed": ("error HTML002 index.html:3", "<div> is not closed", page("<body>\n<div><p>x</body>")),
    "self-closed script": ("error HTML002 index.html:2", "<script>", page("<script src='//cdn/a.js' /><p>lost")),
    "open comment": ("error HTML002 index.html:3", "comment", page("<div>\n<!-- x </div>")),
    "open quote": ("error HTML002 index.html:2", "swallows", page('<p class="a>text</p>')),
    "crossed": ("error HTML003 index.html:2", "inner element", page("<b><i>x</b></i>")),
    "stray": ("error HTML003 index.html:3", "</div> closes nothing", page("<div></div>\n</div>")),
    "id": ("warning HTML004 index.html:3", "line 2", page("<p id=a>\n<p id=a>")),
    "alt": ("warning HTML005 index.html:2", "<img> missing alt", page("<img src='data:,'>")),
    "rel": ("warning HTML005 index.html:2", "missing rel", page("<link href=a.css>")),
    "map syntax": ("error HTML006 index.html:3", "import map", page('<script type=importmap>{\n"a",}</script>')),
    "map value": ("error HTML006 index.html:2", "./", page('<script type=importmap>{"imports":{"a":"a.js"}}</script>')),
    "link": (
        "error LINK001 index.html:3",
        "Did you mean ./style.css",
        page("<link rel=stylesheet\nhref=./styl.css>", style_css=""),
    ),
    "srcset": ("error LINK001 index.html:2", "b.png", page("<img alt srcset='a.png 1x,b.png 2x'>", a_png="")),
    "base": ("error LINK001 index.html:2", "sub/a.js", page("<base href=sub/><script src=a.js></script>", b_js="")),
    "icon": ("warning LINK001 index.html:2", "i.ico", page("<link rel=icon href=i.ico>")),
    "case": ("error LINK002 index.html:2", "./img/a.png", {**page("<img alt src=Img/A.png>"), "img/a.png": ""}),
    "dotfile": ("error LINK003 index.html:2", "allow_files", {**page("<a href=.env>x</a>"), ".env": ""}),
    "hash": ("error LINK004 index.html:2", HASH, page("<script src=a.js integrity=sha384-AA></script>", a_js="1")),
    "inline script": ("error JS001 index.html:4", "Unexpected", page("<p>\n<script>\nlet = = 1</script>")),
    "inline style": ("warning CSS002 index.html:3", "Use color", page("<style>\np { colr: red }</style>")),
    "style attribute": ("error LINK001 index.html:2", "a.png", page("<p style='background: url(a.png)'>")),
    "handler": ("warning JS002 index.html:2", "window.go", app("function go() {}", "<p onclick='go(event)'>")),
    "block": ("error CSS001 a.css:2", "Unclosed '{'", css("a {}\nb { color: red;\nc { top: 0 }")),
    "comment": ("error CSS001 a.css:1", "Unclosed comment", css("/* a {}")),
    "string": ("error CSS001 a.css:1", "Unclosed string", css("a { content: 'x; }\nb {}")),
    "brace": ("error CSS001 a.css:1", "closes nothing", css("a {} }")),
    "semicolon": ("error CSS001 a.css:2", "Missing ';'", css("a {\n  color: red\n  top: 0;\n}")),
    "colon": ("error CSS001 a.css:2", "'color red' is neither", css("a {\n  color red;\n}")),
    "no value": ("error CSS001 a.css:1", "no valid value", css("a { color: ; }")),
    "slashes": ("error CSS001 a.css:1", "/* ... */", css("// note\na { top: 0 }")),
    "property": ("warning CSS002 a.css:1", "Use -webkit-transform", css("a { webkit-transform: none }")),
    "prefix": ("warning CSS003 a.css:1", "without the standard", css("a { -webkit-user-select: none }")),
    "old prefix": ("warning CSS003 a.css:1", "no longer", css("a { -moz-transition: none; transition: none }")),
    "ids": ("warning CSS004 a.css:1", "start at #b", css("#a #b .c { top: 0 }")),
    "overridden": ("warning CSS004 a.css:1", "line 2", css("@media print { a { top: 0 } }\na { top: 1px }")),
    "late import": ("warning CSS005 a.css:2", "ignored", css("a {}\n@import 'b.css';", **{"b.css": ""})),
    "url": ("error LINK001 a.css:1", "a.png", css("a { background: image-set('a.png' 1x) }")),
    "import": ("error LINK001 a.css:1", "b.css", css("@import url('b.css') layer(x);")),
    "syntax": ("error JS001 a.js:2", "Unexpected token", {"a.js": "1;\nlet a = );"}),
    "early error": ("error JS001 a.js:3", "already been declared", {"a.js": "import 'data:,';\nlet a;\nlet a;"}),
    "regex": ("error JS001 a.js:1", "regular expression", {"a.js": "/(/"}),
    "not a module": ("error JS001 a.js:1", "It is a module", page("<script src=a.js></script>", a_js="export {}")),
    "not strict": ("error JS001 app.js:2", "strict", app("1;\nwith (document) {}")),
    "undefined": ("warning JS002 a.js:2", "Did you mean 'total'", {"a.js": "let total = 1;\nconsole.log(totl)"}),
    "out of scope": ("warning JS002 app.js:2", "'a'", app("{ let a; function f(b) { var c } }\na")),
    "in a worker": (
        "warning JS002 w.js:1",
        "postMessage",
        app("new Worker('w.js')", w_js="document.title; importScripts()"),
    ),
    "in a worklet": (
        "warning JS002 w.js:1",
        "'fetch'",
        app("self.c.audioWorklet.addModule('w.js')", w_js="registerProcessor(fetch)"),
    ),
    "unresolved": ("error JS003 a.js:1", "Unresolved import: ./b.js", {"a.js": "import { b } from './b.js'"}),
    "no extension": ("error JS003 app.js:1", "./util.js", app("import './util'", util_js="")),
    "dynamic": ("error JS003 app.js:1", "./b.js", app("import('./b.js')")),
    "optional": ("warning JS003 app.js:1", "./b.js", app("try { await import('./b.js') } catch {}")),
    "bundler": ("error JS003 app.js:1", "bundler", app("import './a.wasm'", a_wasm=MODULE)),
    "mapped": ("error JS003 app.js:1", "v/lib.js", app("import 'lib'", MAP)),
    "export": (
        "error JS004 app.js:2",
        "'greet'",
        app("import {\ngret as g } from './b.js'", b_js="export function greet() {}"),
    ),
    "default": (
        "error JS004 app.js:1",
        "'default'",
        app("import init from './b.js'", b_js="export * from './c.js'", c_js="export default 1"),
    ),
    "bare": ("error JS005 app.js:1", "importmap", app("import 'lit'")),
    "bare, alone": ("warning JS005 a.js:1", "'lit'", {"a.js": "import 'lit'"}),
    "bare in a worker": (
        "error JS005 w.js:1",
        "no import map",
        app("new Worker('w.js', {type: 'module'})", MAP, w_js="import 'lib'"),
    ),
    "worker": (
        "error JS006 js/a.js:1",
        "./js/w.js",
        {**page("<script src=js/a.js></script>"), "js/a.js": "new Worker('w.js')", "js/w.js": ""},
    ),
    "module": ("error JS007 app.js:1", "./a_bg.wasm", app("fetch('a.wasm')", a_bg_wasm=MODULE)),
    "glue's module": ("error JS007 a.js:2", "a_bg.wasm", {"a.js": BINDGEN % "run"}),
    "named module": (
        "warning JS007 app.js:1",
        "a.wasm",
        app("const url = 'a.wasm'; // 'b.wasm'\nfetch('c.wasm', {method: 'PUT'})"),
    ),
    "minified glue's module": ("error JS007 a.js:1", "a.wasm", {"a.js": EMSCRIPTEN + "locate('a.wasm')"}),
    "unminified module": (
        "error WASM004 a.wasm",
        "minified",
        {"a.js": EMSCRIPTEN, "a.wasm": wants("env.__syscall_open")},
    ),
    "smaller module": ("warning WASM004 a.wasm", "more imports", {"a.js": EMSCRIPTEN, "a.wasm": wants("a.b")}),
    "late map": ("warning HTML006 index.html:2", "above", page("<script type=module></script>" + MAP)),
    "uncompiled": ("error JS003 index.html:2", "a.ts", page("<script type=module src=a.ts></script>", a_ts="")),
    "file address": ("error LINK003 index.html:2", "file:", page("<script src=file:///a.js></script>")),
    "at-rule": ("warning CSS002 a.css:1", "@media", css("@medai print { a { top: 0 } }")),
    "magic": ("error WASM001 a.wasm", "magic", {"a.wasm": b"\0bad\1\0\0\0"}),
    "gzip": ("error WASM001 a.wasm", "gzip", {"a.wasm": gzip.compress(MODULE)}),
    "cut": ("error WASM002 a.wasm", "cut short", {"a.wasm": MODULE[:-1]}),
    "invalid": ("error WASM002 a.wasm", "offset 0x17", {"a.wasm": code(b"\x6a")}),
    "not provided": (
        "error WASM003 a.wasm",
        "env.log",
        app(starts("{env: {draw() { console.log() }}}"), a_wasm=wants("env.draw", "env.log")),
    ),
    "never named": (
        "warning WASM003 a.wasm",
        "env.draw",
        app(starts("{}") + "imports.env = {}", a_wasm=wants("env.draw")),
    ),
    "stale": (
        "error WASM004 a_bg.wasm",
        "its glue a.js",
        {"a.js": BINDGEN % "run", "a_bg.wasm": wants("wbg.__wbg_log_22")},
    ),
    "stale export": ("error WASM004 a_bg.wasm", "calls greet", {"a.js": BINDGEN % "greet", "a_bg.wasm": MODULE}),
    "stale, minified": (
        "error WASM004 a.wasm",
        "3 imports",
        {"a.js": EMSCRIPTEN, "a.wasm": wants("a.a", "a.b", "a.c")},
    ),
    "isolation": (
        "error WASM005 a.wasm",
        "isolation: on",
        {"probar.yaml": "isolation: off", "a.wasm": module([("e", "m", SHARED_MEMORY)])},
    ),
    "comma": ("error JSON001 a.json:2", "column 9: a comma", {"a.json": '{\n  "a": 1,\n}'}),
    "nan": ("error JSON001 a.json:2", "NaN", {"a.json": '["NaN",\nNaN]'}),
    "json comment": ("error JSON001 a.json:1", "no comments", {"a.json": "// a\n1"}),
    "empty": ("error JSON001 a.json:1", "empty", {"a.json": ""}),
    "schema": (
        "error JSON002 a.json:3",
        "$.levels[1]",
        {**SCHEMAS, "a.json": '{"$schema": "s/all.json",\n"levels": [1,\n"x"]}'},
    ),
    "set schema": (
        "error JSON002 a.json:1",
        "integer",
        {**SCHEMAS, "probar.yaml": "lint_schemas: {/a.json: s/level.json}", "a.json": "{}"},
    ),
    "far schema": (
        "warning JSON003 a.json:1",
        "not a schema on this machine",
        {"s.json": '{"$ref": "http://schemas.invalid/a"}', "a.json": '{"$schema": "s.json"}'},
    ),
    "utf-16": ("warning FILE003 a.json:1", "UTF-8", {"a.json": "{}".encode("utf-16")}),
    "deep page": ("warning FILE002 index.html:2", "512 deep", page("<div>" * 100_000)),
    "deep sheet": ("warning FILE002 a.css:1", "200 deep", css("a{" * 100_000)),
    "deep script": ("warning FILE002 a.js:1", "nested", {"a.js": "[" * 100_000 + "]" * 100_000}),
    "deep data": ("warning FILE002 a.json:1", "nested", {"a.json": "[" * 100_000}),
    "large": ("warning FILE002 a.css", "larger than 8.0 MB", css(" " * 9_000_000)),
}

FEATURES = {
    "SIMD": code(b"\xfd\x0c", b"\xfe" * 16, b"\x1a"),
    "shared memory, threads": code(b"\x41\0\xfe\x10\2\0\x1a", between=section(5, b"\1\3\1\1")),
    "GC": code(b"\xfb\x01\x01\x1a", types=b"\2\x60\0\0\x5f\0"),
    "exceptions (legacy)": code(b"\x06\x40\x19\x0b"),
    "exceptions": code(b"\x1f\x40\1\2\0\x0b"),
    "tail calls": code(b"\x44", b"\xfd" * 8, b"\x1a\x12\0"),
}

SOUND = {
    "comments and raw text": page(
        "<!-- a --!><!--><!-- a -- > <div> b --><script>1</script x><svg><text><![CDATA[ a > <b> ]]></text></svg>"
        '<script><!--\ndocument.write("<script>1</script>");\n//--></script>'
    ),
    "not code": page('<p once="a b"><template><script type=module>import "./{{a}}.js"</script></template>'),
    "a hash that is not checked": page(f"<link rel=icon href=a.png integrity={HASH}>", a_png="2"),
    "a branch for Node.js": app('globalThis.process && await import("./node.js")', node_js='import "fs"'),
    "one binding through two stars": app(
        "import {a} from './all.js'",
        all_js="export * from './b.js'; export * from './c.js'",
        b_js="export const a = 1",
        c_js="export {a} from './b.js'",
    ),
    "two vars": page("<script>var a</script><script>var a; function f() { let a }</script>"),
    "two packages in a bundle": app(
        BINDGEN % "run" + "new URL('b_bg.wasm', import.meta.url);",
        a_bg_wasm=wants("wbg.__wbg_log_11"),
        b_bg_wasm=module(functions={"__wbg_b": b""}, exported=("__wbg_b",)),
    ),
    "a wrapper that unpacks the module": app(
        BINDGEN % "greet" + "const unpack = (it) => it.run();", a_bg_wasm=module()
    ),
    "string constants": app(
        "const built = await WebAssembly.compileStreaming(fetch('a.wasm'), {importedStringConstants: '#'});"
        "WebAssembly.instantiate(built, {})",
        a_wasm=module([("#", "hello", b"\3\x6f\0")]),
    ),
    "optional tags": page(
        "<title>a < b</title><ul><li><p>a<li>b</ul><dl><dt>a<dd>b</dl><table><tr><td><p>a<td>b<tr><th>c</tbody></table>"
        "<select><optgroup label=a><option>a<optgroup label=b><option>b</select><p>a<div><br/></div>"
        "<textarea><b></textarea><svg><path/><title>t</title><style/></svg><![if IE]><template><p id=a></template><p id=a>"
        "<script>if (1 <window.b) '<div>'</script><script type=x-shader>void main() {</script>"
    ),
    "addresses": {
        **page(
            "<a href='sub/?q=1#top'>a</a><a href=sub>b</a><a href=#x>c</a><a href=mailto:a@b>d</a><a href=//x.test/a>e</a>"
            "<img alt src='é%20b.png?v=2' srcset='data:image/png;base64,AA 1x, /é%20b.png 2x'><a href='{{ url }}'>f</a>"
            f"<script src=a.js integrity='sha256-AA {HASH}'></script><link data-trunk rel=rust href=../Cargo.toml>",
            a_js="1",
        ),
        "sub/index.html": DOCTYPE + "<a href=..>up</a>",
        "é b.png": "",
    },
    "set-up": {
        **page("<a href=/app/users/7>a</a><a href=/api/me>b</a><script src=/app/lib/a.js></script>"),
        "probar.yaml": "base: /app\nspa: true\nproxy: {/api: 'http://localhost:1'}\nmounts: {/lib: .lib}",
        ".lib/a.js": "",
    },
    "modern styles": css(
        "@charset 'utf-8'; @layer a, b; @import 'b.css' supports(display: grid); @namespace svg url(x);"
        "@layer a { .a { --x: {a: b}; --y: url(no.png); color: #fff; &:hover { top: 0 } a:hover { top: 0 } @media (width > 1px) { top: 0 } } }"
        "@container (min-width: 1px) { ::part(a), #a, #b { anchor-name: --a; fill: url(#g); content: '}\\'' } }"
        "@font-face { font-family: a; src: url(data:a;b,c); ascent-override: 1% } @property --a { syntax: '*'; inherits: false }"
        "a { -webkit-line-clamp: 2; -webkit-user-select: none; user-select: none; grid-area: 1 / 2; COLOR: red !important }",
        **{"b.css": ""},
    ),
    "scopes": app(
        "import d, { a as b, c } from './b.js'; import * as all from './b.js'; export { b as z }; export { a as y } from './b.js';"
        "export * as ns from './b.js'; const { e, f: [g = e, ...h] } = d; label: for (const i of h) { var v = i; break label }"
        "class K extends Map { #p = v; static { var s; s } m(q = c) { return [arguments, q, K, { g }] } }"
        "try { later() } catch ({ message }) { message } function later() { (function me(x) { me(x) })(all); (y => y)() }"
        "if (typeof Deno !== 'undefined') Deno.exit(); window.made = 1; made; out.hidden = shared + implicit; const é = 'é'; é",
        "<p id=out><script>var shared; implicit = 1</script>",
        b_js="export const { a, c } = {}; export default 1",
    ),
    "mapped": {
        **app(
            "import { a } from 'lib'; import 'v/lib.js'; import j from './j.json' with {type: 'json'}", MAP, j_json="1"
        ),
        "v/lib.js": "export * from './more.js'",
        "v/more.js": "export * from './lib.js'; export async function a() {}",
    },
    "from elsewhere": page("<script src=https://cdn.test/lib.js></script><script>lib()</script>"),
    "workers": {
        **app("import './js/a.js'", a_wasm=wants("env.f")),
        "js/a.js": "new Worker(new URL('./w.js', import.meta.url));" + starts("{env: {f() {}}}"),
        "js/w.js": "importScripts('lib.js'); postMessage(lib)",
        "js/lib.js": "var lib",
    },
    "glue": {"a.js": BINDGEN % "run" + "unknown", "a_bg.wasm": wants("wbg.__wbg_log_11")},
    "hashed glue": {"a-1f.js": BINDGEN % "run", "a-1f_bg.wasm": wants("wbg.__wbg_log_11")},
    "minified glue": {"a.js": EMSCRIPTEN, "a.wasm": wants("a.a", "a.b")},
    "isolated": {"a.wasm": module([("e", "m", SHARED_MEMORY)])},
    "data": {
        **SCHEMAS,
        "tsconfig.app.json": '{ // a\n "a": ["//", /* b */], }',
        "a.json": '{"$schema": "s/all.json", "levels": [' + "9" * 50 + "]}",
        "b.json": '{"$schema": "https://json.invalid/s", "n": ' + "9" * 5000 + "}",
    },
    "let on its own line": {"a.js": "let\n a = 1,\n b = 2;\nexport const x = await (async () => a + b)();"},
    "skipped": {
        "a.png": b"\x89PNG<",
        "a.ts": "let a: b",
        **{f"{one}/a.js": "(" for one in ("node_modules", "target", ".git")},
    },
}
