#!/usr/bin/env bats
# The kernel's page cache, while a file grows.

load common

@test "readers of a growing file never see NULs, whoever else looks at it" {
	mount_sesfs
	new_session s "$(seq 30000)"
	run -0 timeout 120 python3 - "$MNT/all/s" <<'END'
import os, sys, threading

path = sys.argv[1] + "/messages.jsonl"
done = threading.Event()
faults: list[bytes] = []

def follow() -> None:
    with open(path, "rb", buffering=0) as file:
        text = b""
        while not done.wait(0.0002):
            text += file.readall()
        text += file.readall()
    if b"\0" in text or text.count(b"\n") != 301:
        faults.append(text[-200:])

def look() -> None:
    while not done.wait(0.0002):
        os.stat(path)

threads = [threading.Thread(target=job) for job in (follow, follow, look, look)]
for thread in threads:
    thread.start()
for n in range(300):
    with open(sys.argv[1] + "/append/user", "w") as out:
        out.write(str(n))
done.set()
for thread in threads:
    thread.join()
print(len(faults), "faults")
END
	equal "$output" "0 faults"
}

@test "telling watchers of a change puts no NULs before a reader at the end" {
	mount_sesfs
	new_session s one
	local n
	for ((n = 0; n < 400; n++)); do echo "$n" >"$MNT/all/s/append/user"; done 3>&- &
	local writer=$!
	run -0 timeout 120 python3 - "$MNT/all/s/messages.jsonl" <<'END'
import os, sys

faults, text = 0, b""
while b'"399' not in text:
    with open(sys.argv[1], "rb", buffering=0) as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - 3000))
        text = b"".join(file.read(65536) for _ in range(100))
    faults += b"\0" in text
print(faults, "faults")
END
	wait "$writer"
	equal "$output" "0 faults"
}

@test "a read of an open file gets every acknowledged append, whoever else looks at it" {
	mount_sesfs
	new_session s one
	run -0 timeout 120 python3 - "$MNT/all/s" <<'END'
import os, signal, sys

path = sys.argv[1] + "/messages.jsonl"
file = os.open(path, os.O_RDONLY)
text = os.read(file, 65536)
lookers: list[int] = []
for _ in range(2):
    lookers.append(os.fork())
    if not lookers[-1]:
        signal.alarm(120)
        while True:
            os.stat(path)
faults = 0
for n in range(400):
    with open(sys.argv[1] + "/append/user", "w") as out:
        out.write(str(n))
    text += os.read(file, 65536)
    faults += b"\0" in text or text.count(b"\n") != n + 2
for pid in lookers:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
print(faults, "faults")
END
	equal "$output" "0 faults"
}
