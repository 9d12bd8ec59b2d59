#!/usr/bin/env bats
# Kills, signals, races, a full disk, and paths that lead back into the mount.

load common

@test "kill -9 under writers loses nothing that was acknowledged" {
	need_fuse
	"$BATS_TEST_DIRNAME/../long/kills" 8 3>&-
}

@test "two mounts, editors, a live source and commands race without harm" {
	need_fuse
	"$BATS_TEST_DIRNAME/../long/races" 4 3>&-
}

@test "SIGTERM, SIGINT and SIGHUP unmount cleanly" {
	need_fuse
	for signal in TERM INT HUP; do
		env --default-signal sesfs mount -f 3>&- &
		eventually test -d "$MNT/all"
		new_session "$signal" kept
		exec 4<"$MNT/all/$signal/transcript.md"
		kill -"$signal" $!
		wait $!
		exec 4<&-
		fails grep -F " $MNT " /proc/mounts
		contains "$(sesfs cat "$signal")" kept
	done
}

fill_and_free() {
	mkdir small
	mount -t tmpfs -o size=2m small small
	export XDG_DATA_HOME=$HOME/small/data XDG_CACHE_HOME=$HOME/small/cache
	claude_session early 'Read before' 'the disk filled.'
	mount_sesfs
	new_session s one
	fails dd if=/dev/zero of=small/filler bs=4k status=none
	seq 5000 >long
	claude_session late 'Found after' 'the disk filled.'

	fails_saying "No space left on device" cp long "$MNT/all/s/append/user"
	fails_saying "No space left on device" cp long "$MNT/all/s/messages/00001-user.md"
	fails_saying "No space left on device" mkdir "$MNT/all/t"
	contains "$(cat "$MNT/errors.log")" "your text could not be kept"
	for _ in while-mounted mounted-again; do
		equal "$(said "$MNT/all/s")" one
		equal "$(said "$MNT/by-id/early")" "Read before|the disk filled."
		eventually test -e "$MNT/by-id/late"
		equal "$(said "$MNT/by-id/late")" "Found after|the disk filled."
		sesfs unmount
		mount_sesfs
	done

	rm small/filler
	printf two >"$MNT/all/s/append/user"
	mkdir "$MNT/all/t"
	equal "$(said "$MNT/all/s")" "one|two"
	sesfs check
}

@test "on a full disk writes fail and reading goes on, until space is freed" {
	in_namespace fill_and_free
}

@test "a store inside the mount, or a mount over a source, is refused" {
	ln -s sessions link
	for place in sessions/store link/store link/deep/down/store; do
		run -1 mount_sesfs --store "$place"
		contains "$output" "cannot be inside the mount"
	done
	claude_session abcd text
	run -1 mount_sesfs .claude/projects
	contains "$output" "a mount would hide the files"
}

churn() {
	local n
	for n in $(seq 40); do
		mkdir "$1/all/$2$n"
		ls "$1"/{all,by-project} >/dev/null
		# Another may trash the latest session once the link has been read.
		ls "$1/latest/" >/dev/null 2>"cause.$2" || grep -q "No such file" "cause.$2"
		rmdir "$1/all/$2$n"
		touch .claude/projects/-srv-demo/abcd.jsonl ".claude/projects/$2$n" ".pi/agent/sessions/$2$n"
	done
}

@test "a source or a working directory that leads into a mount never deadlocks" {
	mkdir -p sessions second .pi/agent/sessions work
	claude_session abcd text
	sed -i "s|/srv/demo|$MNT/all/a1|" "$(claude_file abcd)"
	ln -s "$MNT/all" .claude/projects/inside
	ln -s "$MNT/all/a2/transcript.md" .claude/projects/-srv-demo/inside.jsonl
	ln -s "$HOME/second/all/b1" .pi/agent/sessions/inside
	ln -s "$MNT/all/a3" .codex
	ln -s "$MNT/all/absent" .git
	mount_sesfs --source "tars=$MNT"
	mount_sesfs second --source "tars=$MNT/all"
	export -f churn
	# shellcheck disable=SC2016 # for that shell
	timeout 100 bash -ec 'churn sessions a & a=$!; churn sessions c & churn second b; wait $a; wait $!' 3>&-
	equal "$(said "$MNT/by-id/abcd")" text
	eventually grep -q "it leads into a sesfs mount" "$MNT/status.json"
}

@test "short names in the trash never stand for others in all/" {
	mount_sesfs
	mkdir "$MNT"/all/a{0..7}
	rmdir "$MNT"/all/a{0,1}
	equal "$(jq -r .name "$MNT"/all/a{2..7}/meta.json "$MNT"/.trash/a{0,1}/meta.json | paste -sd' ')" \
		"a2 a3 a4 a5 a6 a7 a0 a1"
	mkdir "$MNT"/all/{b10,b11}
	rmdir "$MNT"/all/{b10,b11}
	mkdir "$MNT"/all/{b12,b13}
}

# Holding the daemon's device open stands in for a thread that cannot die.
kill_with_the_device_held() {
	mountpoint -q /sys/fs/fuse/connections || mount -t fusectl fusectl /sys/fs/fuse/connections
	mount_sesfs
	new_session s text
	local pid device
	pid=$(daemon_pid)
	device=$(find "/proc/$pid/fd" -lname /dev/fuse -printf '%f\n' | head -n 1)
	python3 - "$pid" "$device" <<'END'
import ctypes, os, signal, subprocess, sys

PIDFD_GETFD = 438
daemon = os.pidfd_open(int(sys.argv[1]))
assert ctypes.CDLL(None).syscall(PIDFD_GETFD, daemon, int(sys.argv[2]), 0) >= 0
signal.pidfd_send_signal(daemon, signal.SIGKILL)
subprocess.run(["timeout", "-s", "KILL", "30", "sesfs", "mount"], check=True)
END
	equal "$(said "$MNT/all/s")" text
}

@test "a killed mount leaves nobody waiting, even if one of its threads cannot end" {
	[ -d /sys/fs/fuse/connections ] || skip "there is no /sys/fs/fuse/connections"
	in_namespace kill_with_the_device_held
}
