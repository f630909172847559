import subprocess
import sys

import psutil
from pictures import sign


def test_ray_stays_on_loopback_survives_a_killed_worker_and_writes_what_a_local_run_does(textspot, tmp_path):
    for number in range(100):
        sign(f"Room {number + 100}").save(tmp_path / f"{number:02}.png")
    (tmp_path / "50.jpg").write_text("not a picture")
    arguments = ["read", ".", "--format", "jsonl", "--threads", "2"]
    command = [sys.executable, "-m", "textspot", *arguments, "--cluster", "local"]
    with psutil.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        first = job.stdout.readline()
        children = job.children(recursive=True)
        sockets = [socket for process in (job, *children) for socket in process.net_connections("tcp")]
        next(child for child in children if "MapWorker" in " ".join(child.cmdline())).kill()
        output, complaints = first + job.stdout.read(), job.stderr.read()
    assert {socket.laddr.ip for socket in sockets} <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert len(sockets) > 2
    local = textspot(*arguments, cwd=tmp_path)
    assert (output, job.returncode) == (local.stdout, 1)
    assert local.stderr in complaints
