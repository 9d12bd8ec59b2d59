#!/usr/bin/env bats
# Commands beside a mount whose process is stopped. Each waits some seconds, so they run side by side.

load common

teardown() {
	[ -z "${DAEMON:-}" ] || kill -CONT "$DAEMON" 2>/dev/null || true
	clean_up
}

is_stopped() {
	fails grep '^State:.[^T]' "/proc/$1"/task/*/status
}

stop_daemon() {
	DAEMON=$(daemon_pid)
	kill -STOP "$DAEMON"
	eventually is_stopped "$DAEMON"
}

# start NAME ARGUMENT...: a command in the background, whose output and status go to the file NAME.
start() {
	{
		local status=0
		timeout -s KILL 60 sesfs "${@:2}" || status=$?
		echo "status $status"
	} >"$HOME/$1" 2>&1 3>&- &
	STARTED+=($!)
}

@test "each command that would touch a stopped mount says that it is not answering" {
	local name
	mount_sesfs
	new_session s one
	ln -s "$MNT/all" link
	stop_daemon
	start status status
	start json status --json
	start mount mount
	start below mount "$MNT/all/s/below"
	start cat cat s "$MNT/all/s"
	start append append link/s two
	start import import "$MNT/all/s/messages.jsonl"
	start export export s --format pi --to "$MNT/all/s"
	start source list --source "pi=$MNT/all"
	start complete --complete cat "$MNT/all/"
	wait "${STARTED[@]}"
	for name in mount below cat append import export source; do
		contains "$(cat "$name")" "the mount on $MNT is not answering"
		equal "$(tail -n 1 "$name")" "status 1"
	done
	contains "$(cat status)" "$MNT (not answering"
	contains "$(cat status)" "1 session"
	equal "$(head -n -1 json | jq -r '.not_answering[]')" "$MNT"
	equal "$(cat complete)" "status 0"
	contains "$(timeout 60 sesfs cat s)" one

	kill -CONT "$DAEMON"
	equal "$(sesfs status --json | jq -c .not_answering)" "[]"
	equal "$(said "$MNT/all/s")" one
}

@test "a stopped mount is unmounted, and status does not wait for a journal that is locked" {
	local journal
	mount_sesfs
	new_session s one
	journal=$(echo "$STORE"/sessions/*/journal.jsonl)
	stop_daemon
	rm -r .cache/sesfs
	exec 7<"$journal"
	flock 7
	run -1 timeout -s KILL 60 sesfs status 7<&-
	exec 7<&-
	contains "$output" "is not answering, and $journal is locked"

	run -0 timeout -s KILL 60 sesfs unmount
	contains "$output" "is not answering"
	fails grep -F " $MNT " /proc/mounts
	kill -CONT "$DAEMON"
	mount_sesfs
	equal "$(said "$MNT/all/s")" one
}
