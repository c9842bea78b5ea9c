"""Run the benchmarks, and write their tables to srm_nb/data/tables."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks._stamps import stale_tables

names = [m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if not m.name.startswith("_")]
parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", default=names, help=f"any of: {', '.join(names)}")
parser.add_argument("--data", type=Path, help="a folder of the data sets, each in a folder of its own")
parser.add_argument("--stale", action="store_true", help="only list the tables whose probes have changed")
arguments = parser.parse_args()
if arguments.stale:
    parser.exit(0, "".join(f"{table}: measured at {commit}\n" for table, commit in stale_tables().items()))
if unknown := set(arguments.names) - set(names):
    parser.error(f"no benchmark named {', '.join(sorted(unknown))}; choose from {', '.join(names)}")
for name in arguments.names:
    import_module(f"benchmarks.{name}").run(arguments.data)
