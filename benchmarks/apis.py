"""Two APIs, with our clients for them: a Gitea on loopback, and a list behind a slow link."""

import base64
import json
import random
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import slow_link
from gitea import USER, download, running_gitea
from probes import Argv
from subjects import ENV, Subjects, call

ISSUES = 120
FILE_BYTES = 10_000_000
NPM_PACKAGES = ("specli@0.0.39", "incur@0.7.1", "swagger2openapi@7")
INCUR = """\
import { Cli } from 'incur'
import { readFileSync } from 'node:fs'
const openapi = JSON.parse(readFileSync(new URL('openapi.json', import.meta.url)))
const send = (request) => {
  const { pathname, search } = new URL(request.url)
  const headers = { authorization: `token ${process.env.GT_TOKEN}` }
  return fetch(`${process.env.GT_URL}/api/v1${pathname}${search}`, { headers })
}
Cli.create('gt').command('api', { fetch: send, openapi }).serve()
"""
CERTIFICATE = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes
    -subj /CN=benchmark -addext subjectAltName=IP:127.0.0.1"""
REPO = ("--owner", USER, "--repo", "demo")


class ApiSubjects:
    def __init__(self, subjects: Subjects, servers: ExitStack) -> None:
        self.subjects, self.servers = subjects, servers
        self.folder = subjects.folder / "gitea"
        self.far_env: dict[str, str] = {}

    @cached_property
    def gt(self) -> Path:
        ENV["GT_URL"], ENV["GT_TOKEN"] = self.servers.enter_context(running_gitea())
        root, document = self.folder / "gt", self.folder / "swagger.json"
        call(self.subjects.generator, "init", "--name", "gt", "--dir", root)
        document.write_bytes(download(f"{ENV['GT_URL']}/swagger.v1.json"))
        call(self.subjects.generator, "openapi", "--file", document, "--dir", root)
        call(self.subjects.generator, "build", "--dir", root)
        gt = self.subjects.install("gt", str(next(root.glob("dist/*.whl")))) / "gt"
        call(gt, "user", "repos", "create", "--name", "demo", "--auto-init")
        for number in range(ISSUES):
            call(gt, "issues", "create", *REPO, "--title", f"Issue {number}")
        content = base64.b64encode(random.Random(0).randbytes(FILE_BYTES)).decode()
        (self.folder / "file.json").write_text(json.dumps({"content": content}))
        given = f"--json-input=@{self.folder / 'file.json'}"
        call(gt, "contents", "create", *REPO, "--filepath", "big", given)
        return gt

    @cached_property
    def far(self) -> Path:
        """Our client for the API of `slow_link`, which this starts."""
        folder = self.subjects.folder / "far"
        root, document = folder / "far", folder / "openapi.json"
        call(self.subjects.generator, "init", "--name", "far", "--dir", root)
        document.write_text(json.dumps(slow_link.document()))
        call(self.subjects.generator, "openapi", "--file", document, "--dir", root)
        call(*CERTIFICATE.split(), "-keyout", folder / "key.pem", "-out", folder / "cert.pem")
        argv = [sys.executable, slow_link.__file__, str(folder)]
        server = self.servers.enter_context(subprocess.Popen(argv, stdout=subprocess.PIPE))
        self.servers.callback(server.kill)
        assert server.stdout
        port = int(server.stdout.readline())
        program = self.subjects.install("far", str(root)) / "far"

        self.far_env = {"FAR_URL": f"https://127.0.0.1:{port}", "no_proxy": "*"}
        self.far_env["SSL_CERT_FILE"] = str(folder / "cert.pem")
        return program

    def bare(self, *words: str | Path) -> Argv:
        return (self.subjects.python.with_name("bare-request"), *words)

    @cached_property
    def converted(self) -> Path:
        """The other tools do not read Gitea's own Swagger 2.0."""
        call("npm", "install", "--prefix", self.folder, *NPM_PACKAGES)
        document = self.folder / "openapi.json"
        call(self.npm("swagger2openapi"), self.folder / "swagger.json", "-o", document)
        return document

    def npm(self, program: str) -> Path:
        return self.folder / "node_modules/.bin" / program

    def other_tool(self, name: str) -> Argv:
        """Its way to list the first page of issues."""
        document, url, token = self.converted, f"{ENV['GT_URL']}/api/v1", ENV["GT_TOKEN"]
        if name == "mcp2cli":
            program = self.subjects.install(name, "mcp2cli>=3,<4") / name
            access = ("--base-url", url, "--auth-header", f"Authorization:token {token}")
            return (program, "--spec", document, *access, "issue-list-issues", *REPO)
        if name == "specli":
            access = ("--server", url, "--bearer-token", token)
            return (self.npm(name), "exec", document, *access, "issues", "get-list", USER, "demo")
        (self.folder / "incur.mjs").write_text(INCUR)
        words = ("api", "issueListIssues", USER, "demo", "--json")
        return ("/usr/bin/env", "node", self.folder / "incur.mjs", *words)
