"""Running a script on an earlier commit of the package."""

import io
import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

RELEASE, ROOT = "4282db6", Path(__file__).parents[1]


@contextmanager
def package_at(commit: str) -> Iterator[Path]:
    """A folder that holds that commit's srm_nb."""
    with TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit, "srm_nb"], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        yield Path(folder)


def answer_of(script: str, package: Path, *arguments: object) -> Any:
    """The JSON that `script` prints, in a process that imports the srm_nb in the folder `package`."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "TQDM_DISABLE": "1"}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, cwd=package, env=environment))
