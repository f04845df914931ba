"""Imports the generator once, and forks for each call. See `ForkedGenerator` in support.py.

Each line of stdin is a call, and its exit status is the answer on stdout.
"""

import gc
import importlib
import json
import os
import pkgutil
import sys

import copier
import pydantic

import mkcmd_agent
from mkcmd_agent.__main__ import main
from mkcmd_agent.project.runtime_files import shipped, shipped_file

# What a call would import only when it comes to need it.
pydantic.TypeAdapter(int), copier.Settings()
for module in pkgutil.walk_packages(mkcmd_agent.__path__, "mkcmd_agent."):
    importlib.import_module(module.name)
shipped(), shipped_file("client.py")
gc.freeze()

for line in sys.stdin:
    call = json.loads(line)
    if not os.fork():
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(os.open(call["stdout"], os.O_WRONLY), 1)
        os.dup2(os.open(call["stderr"], os.O_WRONLY), 2)
        os.chdir(call["cwd"])
        sys.argv = call["argv"]
        try:
            main()
        except SystemExit as stop:
            sys.stdout.flush(), sys.stderr.flush()
            os._exit(stop.code or 0)  # taking the modules apart would cost more than the call
        sys.exit()
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
