#!/usr/bin/env python3
"""The `keymeans` command of a wheel: it becomes the program that lies in the package.

It does not import the package, which would take longer than most runs.
"""

import os
import signal
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec

package = find_spec("keymeans") or ModuleSpec("keymeans", None)
os.environ.setdefault("KEYMEANS_PYTHON", sys.executable)  # for xlsx and Parquet
for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
    signal.signal(ignored_by_python, signal.SIG_DFL)
for folder in package.submodule_search_locations or []:
    if os.path.exists(program := f"{folder}/bin/keymeans"):
        os.execv(program, [program, *sys.argv[1:]])
sys.exit(f"keymeans: {sys.executable} finds no installed package keymeans; install it again")
