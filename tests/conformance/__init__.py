"""One set of cases, run on every host and compared with Python's results.

A case is a list of strings: a function of `wit/api.wit`, then its arguments. A method applies to the catalog
of the last `index` that succeeded. In a result, a record is the list of its fields, an f32 is its bits, an
`index` gives the catalog's summary, and an error is `{error, message}`.

    cases.py    makes the cases from a seed, so that a change of ranking needs no new file
    host.py     the Python binding
    host.js     the JavaScript package, which run.js runs in Node or Chromium
    host.rs     the wasmtime crate; examples/rust builds it
"""
