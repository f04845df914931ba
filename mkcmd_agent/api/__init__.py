"""All that the generator knows about HTTP APIs.

`read_openapi` and `read_http_line` turn their input into the `model`. For that, `openapi/` reads
what a document says, and `infer/` works out what it does not say. `write/` turns the model into
Python modules, and `update/` puts those into a project without losing the author's edits.
"""
