"""Starts a one-node Slurm, runs a `walla farm` command, and kills one of its tasks: `in_slurm.py DIR COMMAND...`.

It has to be the first process of new network, host name and process namespaces. It prints what it saw, as JSON.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

CONFIG = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={0}/munge.socket
StateSaveLocation={0}
SlurmdSpoolDir={0}
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc={0}/ended
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
NodeName=localhost CPUs=2
PartitionName=all Nodes=localhost Default=YES State=UP
"""


def said(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def until(what, found):
    deadline = time.monotonic() + 120
    while not (result := found()):
        if time.monotonic() > deadline:
            sys.exit(f"waited in vain for {what}")
        time.sleep(0.02)
    return result


def start(folder):
    os.environ |= {"SLURM_CONF": str(folder / "slurm.conf"), "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Names are not looked up on a machine that has only 127.0.0.1.
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
    socket.sethostname("localhost")
    folder.mkdir()
    (folder / "slurm.conf").write_text(CONFIG.format(folder))
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
    subprocess.Popen(
        ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files], stdout=sys.stderr
    )
    until("munge", (folder / "munge.socket").exists)
    for daemon in ("slurmctld", "slurmd"):
        subprocess.Popen([daemon, "-D"], stdout=sys.stderr)
    until("the node", lambda: said("sinfo", "--noheader", "--format=%t").strip() == "idle")


def kill_a_frame():
    """Gives the number of the job that it killed, if one was rendering."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if b"farm-task\0plan.json\0frames\0" in (process / "cmdline").read_bytes():
                job = (process / "environ").read_text().partition("\0SLURM_JOB_ID=")[2].partition("\0")[0]
                os.kill(int(process.name), signal.SIGKILL)
                return job
    return None


def main():
    folder, command = Path(sys.argv[1]), sys.argv[2:]
    start(folder)
    seen = {"submitted": json.loads(said(*command)), "meanwhile": json.loads(said(*command))}
    seen["killed"] = until("a frame's task", kill_a_frame)
    seen["finished"] = json.loads(said(*command, "--status", "--wait"))
    seen["again"] = json.loads(said(*command, "--wait"))
    ended = (folder / "ended").read_text(errors="replace").splitlines()
    seen["failed"] = [line.split()[0].removeprefix("JobId=") for line in ended if "JobState=FAILED" in line]
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
