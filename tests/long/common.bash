# shellcheck shell=bash
# Sourced by the long tests, which run in a scratch HOME as the shell tests do.

BATS_TEST_TMPDIR=$(mktemp -d)
SESFS_BUILD=$(realpath "${SESFS_BUILD:?set SESFS_BUILD to a build directory}")
# shellcheck source=tests/mount/common.bash
. "${BASH_SOURCE%/*}/../mount/common.bash"
scratch_home
RANDOM=${SESFS_SEED:-1}
workers=()

die() {
	echo "FAILED: $*" >&2
	exit 1
}

work() {
	local n
	RANDOM=$1
	for ((n = 1; ; n++)); do
		[ ! -e "$HOME/stop" ] || return 0
		"${@:2}" "$n" 2>>"$HOME/complaints" || sleep 0.02
	done
}

# spawn COMMAND...: runs it again and again with a growing number, until stop_workers.
spawn() {
	local seed=$RANDOM
	work "$seed" "$@" >/dev/null &
	workers+=($!)
}

stop_workers() {
	touch "$HOME/stop"
	[ ${#workers[@]} -eq 0 ] || wait "${workers[@]}"
	workers=()
	rm "$HOME/stop"
}

# patiently COMMAND...: notes a command that hangs, crashes, is missing or is ended by a sanitizer.
patiently() {
	local status=0
	timeout -k 5 120 "$@" || status=$?
	[ "$status" -lt 99 ] || echo "status $status: $*" >>"$HOME/broken"
	return "$status"
}

# The writers take a session's directory, a name and a number. Each adds the message "NAME NUMBER"
# and, if that is acknowledged, notes it in ~/acknowledged.
acknowledge() {
	echo "$2 $3" >>"$HOME/acknowledged"
}

add_through() {
	patiently dd of="$1" oflag=append conv=notrunc,nocreat status=none <<<"$2"
}

write_line() {
	add_through "$1/messages.jsonl" "{\"role\":\"user\",\"content\":\"$2 $3\"}" && acknowledge "$@"
}

write_reply() {
	add_through "$1/append/assistant" "$2 $3" && acknowledge "$@"
}

# Two messages in one change.
write_pair() {
	add_through "$1/transcript.md" "## user"$'\n'"$2 $3"$'\n'"## assistant"$'\n'"echo of $2 $3" &&
		acknowledge "$@"
}

write_by_command() {
	patiently sesfs append "$1" "$2 $3" && acknowledge "$@"
}

# Checks that a session has every acknowledged message, once and in order, and no half of a pair.
check_acknowledged() {
	patiently jq -r '.content | rtrimstr("\n")' "$1/messages.jsonl" >"$HOME/present" ||
		die "cannot read $1"
	touch "$HOME/acknowledged"
	awk '
		function fault(what) { print what; failed = 1 }
		FILENAME == ARGV[1] {
			if ((due != "" || $1 == "echo") && $0 != due) fault("half a change: " $0)
			due = $1 ~ /^pair/ ? "echo of " $0 : ""
			if ($1 == "echo") next
			if ($2 <= last[$1]) fault("repeated or out of order: " $0)
			last[$1] = $2; present[$0]
			next
		}
		!($0 in present) { fault("lost: " $0) }
		END { exit failed || due != "" }' "$HOME/present" "$HOME/acknowledged" >&2 ||
		die "$1 is not as acknowledged"
	[ ! -e "$HOME/broken" ] || die "these hung or crashed: $(cat "$HOME/broken")"
}

finish() {
	local status=$?
	stop_workers
	clean_up || status=1
	if [ "$status" -eq 0 ]; then
		rm -rf --one-file-system "$BATS_TEST_TMPDIR"
	else
		echo "the files are kept in $HOME" >&2
	fi
	exit "$status"
}
trap finish EXIT
