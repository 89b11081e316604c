"""A script that runs a module's `main(argv)` where the package need not be installed:

    python -P launch.py -- MODULE ARG...
    blender --background --python launch.py -- MODULE ARG...

It loads the package's root as `aissr`, whatever that folder is called.
"""

import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if __name__ == "__main__":
    spec = spec_from_file_location("aissr", Path(__file__).resolve().parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules["aissr"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["aissr"])
    module, *argv = sys.argv[sys.argv.index("--") + 1 :]
    sys.exit(import_module(f"aissr.{module}").main(argv))
