"""`python steady_load.py URL BODY`: ask /rank until standard input closes, on two connections.

It prints each answer that differs from its connection's last, and any failure.
"""

import sys
import threading

import httpx

url, body = sys.argv[1:]
stopped = threading.Event()


def ask(limits):
    last = None
    with httpx.Client(base_url=url, limits=limits, timeout=60, trust_env=False) as client:
        while not stopped.wait(0.01):
            try:
                answer = client.post("/rank", content=body, headers=JSON).raise_for_status().text
            except httpx.HTTPError as error:
                answer = f"failed: {error!r}"
            if answer != last:
                sys.stdout.write(f"{answer}\n")
                sys.stdout.flush()
            last = answer


JSON = {"Content-Type": "application/json"}
# One stays connected. The other connects anew each time, and so reaches every worker.
for kept in (1, 0):
    threading.Thread(target=ask, args=[httpx.Limits(max_keepalive_connections=kept)]).start()
sys.stdin.read()
stopped.set()
