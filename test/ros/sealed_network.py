"""Run inside a new network namespace: runs commands, and prints how many packets tried to leave.

The only way out is a virtual cable whose other end lies, unused, in this same namespace.
"""

import json
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

CABLE = """link set lo up
link add outside type veth peer name nowhere
link set outside addrgenmode none
link set nowhere addrgenmode none
address add 192.0.2.1/24 dev outside
link set outside up
link set nowhere up
route add default via 192.0.2.2
"""


def packets_out():
    (row,) = (line for line in Path("/proc/net/dev").read_text().splitlines() if "outside" in line)
    return int(row.split()[10])


subprocess.run(["ip", "-batch", "-"], input=CABLE, text=True, check=True)
resolver = socket.socket(type=socket.SOCK_DGRAM)  # a name look-up may go to loopback first
resolver.bind(("", 53))
statuses = [subprocess.run(line, stdout=sys.stderr).returncode for line in json.loads(sys.argv[1])]
time.sleep(1)
report = {"statuses": statuses, "packets": packets_out()}
report["look_ups"] = len(select.select([resolver], [], [], 0)[0])
resolver.sendto(b"control", ("192.0.2.2", 9))
time.sleep(0.2)
print(json.dumps(report | {"control_was_seen": packets_out() > report["packets"]}))
