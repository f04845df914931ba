# The about_* answers arrive already quoted for their language; see mkcmd_agent/codegen/quoting.py.
_envops:
  undefined: jinja2.StrictUndefined
  keep_trailing_newline: true
_exclude: [copier.yml, parts, __pycache__]

distribution: {type: str}
bin: {type: str}
package: {type: str}
source: {type: str}
tests: {type: str}
test_prefix: {type: str}
is_embedded: {type: bool}
is_single: {type: bool}
route: {type: str}
module: {type: str}
guide: {type: str}
test_file: {type: str}
hello: {type: str}
first_call: {type: str}
api_variables: {type: json}
env_prefix: {type: str}
about_python: {type: str}
about_toml: {type: str}
about_markdown: {type: str}
excluded_files: {type: json}
