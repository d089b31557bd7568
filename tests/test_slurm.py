"""The documented SLURM recipe, with the real dask-jobqueue and stand-ins for SLURM's commands."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

from helpers import REPOSITORY, contents, crop, on_path, write_scan
from loopback_files import FileServer

JOBS = 2
# The first jobs retire within seconds. The others outlive the run, however slow the machine is.
SBATCH = f"""
if mkdir job-1 2>/dev/null || mkdir job-{JOBS} 2>/dev/null; then life=3s; else life=300s; fi
script=$(mktemp job.XXXXXX)
sed -E "s/--lifetime [^ ]+/--lifetime $life/; s/-stagger [^ ]+/-stagger 1s/" "$1" >$script
setsid bash $script >$script.log 2>&1 </dev/null &
echo $! >>submitted
echo "Submitted batch job $!"
"""
SCANCEL = 'kill -s TERM -- "-$1"'


def test_the_recipe_goes_on_when_its_first_workers_retire(source, out, tmp_path):
    def submitted():
        return (tmp_path / "submitted").read_text().split()

    class SlowAtFirst(FileServer):
        def file(self, request, path):
            time.sleep(0.5 * (len(submitted()) <= JOBS))  # So the first workers cannot finish.
            return super().file(request, path)

    write_scan(source, 100)
    crop(source, tmp_path / "clean", "--cultivars", "all")
    server, page = SlowAtFirst(source), (REPOSITORY / "docs/clusters.md").read_text()
    recipe = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    recipe = recipe.replace("/scratch/season-4", server.url).replace("/scratch/data", str(out))
    variables = on_path(tmp_path, sbatch=SBATCH, scancel=SCANCEL) | {
        "DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT": "1s",
        "DASK_JOBQUEUE__SLURM__INTERFACE": "lo",
        "DASK_JOBQUEUE__SLURM__SCHEDULER_OPTIONS": "{'dashboard_address': '127.0.0.1:0'}",
    }
    command = [sys.executable, "-c", re.sub(r"_jobs=\d+", f"_jobs={JOBS}", recipe)]
    try:
        subprocess.run(command, cwd=tmp_path, env=variables, check=True, timeout=120)
    finally:
        server.close()
        for job in submitted():
            with suppress(ProcessLookupError):
                os.killpg(int(job), signal.SIGKILL)
    assert len(submitted()) > JOBS
    assert contents(out) == contents(tmp_path / "clean")
