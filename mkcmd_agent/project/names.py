"""From the name that a user typed to a distribution, a command and a package."""

import keyword
import re
import sys
import unicodedata
from typing import NamedTuple

from mkcmd_agent.runtime.core import UsageError

MAX_NAME_LENGTH = 64
WORD = r"[a-z0-9](?:[a-z0-9._-]*[a-z0-9])?"
DEVICE_NAMES = r"con|prn|aux|nul|com\d|lpt\d"  # Windows allows no file or folder of these names

# What a project's own environment holds: its interpreter, its tools and their dependencies.
TAKEN_DISTRIBUTIONS = re.compile(
    r"pip|uv|setuptools|hatchling|editables|trove-classifiers|tomlkit|ruff|pytest|pluggy|packaging"
    r"|iniconfig|pygments|colorama|mypy|mypy-extensions|typing-extensions|pathspec|librt"
    r"|ast-serialize|coverage|pytest-cov|mkcmd-agent"
)
TAKEN_COMMANDS = re.compile(
    r"(python|pythonw|pypy|pip|pydoc)[\d.]*t?|(de)?activate([._].*)?|uvx?|ruff|py\.?test|d?mypyc?"
    r"|coverage[-\d.]*|stubgen|stubtest|pygmentize"
    rf"|({DEVICE_NAMES})(\..*)?"
)
# Importable names that `sys.stdlib_module_names` lacks: those of other Python versions, and ones
# that the interpreter, pytest, mypy or the project's layout claim.
TAKEN_MODULES = set(
    "aifc annotationlib asynchat asyncore audioop cgi cgitb chunk compression crypt distutils"
    " imghdr imp lib2to3 mailcap msilib nis nntplib ossaudiodev pipes profiling smtpd sndhdr spwd"
    " sunau telnetlib uu xdrlib xxlimited xxsubtype test tests conftest test_hello src py mypyc"
    " sitecustomize usercustomize dist venv node_modules site_packages".split()
)
SHELL_WORDS = set(
    "alias bg bind break builtin case cd command continue declare dirs do done echo else enable"
    " eval exec exit export false fc fg for function hash help history if in jobs kill let local"
    " logout printf pwd read return select set shift source suspend test then time times trap true"
    " type ulimit umask unset until wait while".split()
)


class Names(NamedTuple):
    distribution: str
    bin: str
    package: str


def project_names(name: str) -> Names:
    """Derive the names from `name` or `@scope/name`. Raise UsageError if it cannot be used."""
    match = re.fullmatch(rf"(?:@({WORD})/)?({WORD})", name)
    if not match or len(name) > MAX_NAME_LENGTH:
        rule = f"Use up to {MAX_NAME_LENGTH} lowercase letters, digits and dashes"
        raise UsageError(f"Invalid name: {name!r}.", f"{rule}, such as --name {suggest(name)}.")
    scope, command = match.groups()
    distribution = f"{scope}-{command}" if scope else command
    if is_taken(distribution, command):
        message = f"The name {name!r} would break the project's own environment."
        raise UsageError(message, f"Use another lowercase name, such as --name {suggest(name)}.")
    package = re.sub(r"[-_.]+", "_", distribution)
    if package[0].isdigit():
        package = f"cli_{package}"
    elif keyword.iskeyword(package) or package in sys.stdlib_module_names | TAKEN_MODULES:
        package += "_cli"
    return Names(distribution, command, package)


def is_taken(distribution: str, command: str) -> bool:
    """Whether a name conflicts with a tool in the project's .venv, or a Windows device name."""
    normalised = re.sub(r"[-_.]+", "-", distribution)
    return bool(TAKEN_DISTRIBUTIONS.fullmatch(normalised) or TAKEN_COMMANDS.fullmatch(command))


def in_ascii(text: str) -> str:
    """Remove accents from the text, and drop all other non-ASCII characters."""
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def slug(text: str) -> str:
    """Return the text as a lowercase word with dashes, or "" if nothing is left of it."""
    return re.sub(r"[^a-z0-9]+", "-", in_ascii(text).lower())[: MAX_NAME_LENGTH - 4].strip("-")


def suggest(name: str) -> str:
    """Return a valid project name that is similar to an unusable one."""
    candidate = slug(name) or "my-cli"
    return f"{candidate}-cli" if is_taken(candidate, candidate) else candidate


def words_in(name: str) -> list[str]:
    """Split a name such as `listOAuth2Apps` or `page_size` into lowercase words."""
    letters = re.sub(r"OAuth|GitHub|GitLab|IPv", lambda word: word[0].capitalize(), in_ascii(name))
    words = re.findall(r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z0-9]+", letters)
    return [word.lower() for word in words]


def dashed(name: str) -> str:
    """Return a name as lowercase words joined by dashes: `page-size` for `pageSize`."""
    return "-".join(words_in(name))
