# Loaded by every shell test. Each test gets a scratch HOME with a mount point in it, and none of
# the variables that lead sesfs or an editor to the user's own files.
# The helpers run gojq, because starting jq 1.6 would take half of the tests' time.

: "${SESFS_BUILD:?set SESFS_BUILD to a build directory, or use tests/run}"
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-300}
if declare -F bats_require_minimum_version >/dev/null; then # the long tests load this without bats
	bats_require_minimum_version 1.5.0
fi

# A sanitizer would end a program with status 1, as an ordinary failure does. Beside ASan, GCC's UBSan
# ignores log_path, so it aborts instead, and ASan reports that.
sanitizers_report_in() {
	export TSAN_OPTIONS="log_path=$1/sanitizer:exitcode=99"
	export ASAN_OPTIONS=$TSAN_OPTIONS:handle_abort=1 UBSAN_OPTIONS=$TSAN_OPTIONS:print_stacktrace=1:abort_on_error=1
}

scratch_home() {
	local name
	for name in $(compgen -e); do
		case $name in
		PATH | TMPDIR | CI | SESFS_* | BATS_*) ;;
		*) unset "$name" 2>/dev/null || true ;;
		esac
	done
	HOME=$(mktemp -d "$BATS_TEST_TMPDIR/home.XXXXXX")
	export HOME PATH="$SESFS_BUILD:$SESFS_BUILD/tests:$PATH" LC_ALL=C.UTF-8 TZ=UTC TERM=xterm
	sanitizers_report_in "$BATS_TEST_TMPDIR"
	export MNT=$HOME/sessions STORE=$HOME/.local/share/sesfs
	cd "$HOME" || return
}

need_fuse() {
	[ -r /dev/fuse ] && [ -w /dev/fuse ] && command -v fusermount3 >/dev/null && return
	if [ -n "${CI:-}" ]; then
		echo "FUSE is not available, and CI must run the mount tests" >&2
		return 1
	fi
	skip "FUSE is not available here"
}

# Takes the arguments of `sesfs mount`.
mount_sesfs() {
	need_fuse
	timeout 60 sesfs mount "$@" 3>&-
}

daemon_pid() {
	gojq .pid "${1:-$MNT}/status.json"
}

# holds_open PID PATTERN: the status is 2 if the process has ended.
holds_open() {
	[ -L "/proc/$1/fd/0" ] || return 2
	find "/proc/$1/fd" -lname "$2" | grep -q .
}

# total_of PATTERN FILE...: adds up those fields of files in /proc. Fails if the process has ended.
total_of() {
	awk -v pattern="$1" '$1 ~ pattern { sum += $2; found = 1 } END { printf "%.0f\n", sum; exit !found }' "${@:2}"
}

# sleeps_for SECONDS PID: none of its threads wakes.
sleeps_for() {
	local before after
	before=$(total_of ctxt_switches "/proc/$2"/task/*/status) && sleep "$1" &&
		after=$(total_of ctxt_switches "/proc/$2"/task/*/status) && equal "$after" "$before"
}

# Unmounts whatever the test mounted, and fails if a sanitizer has spoken.
clean_up() {
	local dir failed=0
	cd / || return
	while read -r dir; do
		dir=$(printf '%b' "$dir")
		timeout 30 sesfs unmount "$dir" || {
			failed=1
			fusermount3 -uz "$dir"
		}
	done < <(awk -v top="$BATS_TEST_TMPDIR/" '$3 == "fuse.sesfs" && index($2, top) == 1 { print $2 }' /proc/mounts)
	if compgen -G "$BATS_TEST_TMPDIR/sanitizer*" >/dev/null; then
		cat "$BATS_TEST_TMPDIR"/sanitizer*
		failed=1
	fi
	return "$failed"
}

setup() {
	scratch_home
}

teardown() {
	clean_up
}

# equal ACTUAL EXPECTED
equal() {
	[ "$1" = "$2" ] && return
	printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
	return 1
}

# contains TEXT PART
contains() {
	[[ $1 == *"$2"* ]] && return
	printf '"%s" is not in:\n%s\n' "$2" "$1" >&2
	return 1
}

# fails [-STATUS] COMMAND...: with exactly that status, by default 1. A crash, a missing command and
# grep's own errors all have others.
fails() {
	local expected=1 actual=0
	if [[ $1 == -* ]]; then
		expected=${1#-}
		shift
	fi
	"$@" || actual=$?
	[ "$actual" -eq "$expected" ] && return
	echo "expected status $expected, but got $actual, from: $*" >&2
	return 1
}

# A status is lost in `equal "$(COMMAND)" ""`. The next three check both it and the output.

# fails_saying TEXT [-STATUS] COMMAND...
fails_saying() {
	local printed
	if ! printed=$(fails "${@:2}" 2>&1); then
		echo "$printed" >&2
		return 1
	fi
	contains "$printed" "$1"
}

# prints_nothing COMMAND...
prints_nothing() {
	local printed
	printed=$(set -o pipefail && "$@") && equal "$printed" ""
}

# never_prints PATTERN COMMAND...
never_prints() {
	"${@:2}" >"$BATS_TEST_TMPDIR/printed" && fails grep -a -e "$1" "$BATS_TEST_TMPDIR/printed"
}

# Unlike `[ ! -e PATH ]`, this does not hold of a path in a mount that has died.
is_absent() {
	fails_saying "No such file or directory" stat -L "$1"
}

# stop PID...: ends jobs that must have lasted until now.
stop() {
	local job
	kill "$@" || return
	for job; do
		fails -143 wait "$job" || return
	done
}

# eventually COMMAND...: for what a mount learns through inotify.
eventually() {
	local _
	for _ in $(seq 400); do
		"$@" >/dev/null 2>&1 && return
		sleep 0.05
	done
	"$@"
}

# The contents of a position's messages, joined by "|".
said() {
	gojq -sj 'map(.content) | join("|")' "$1/messages.jsonl"
}

# The names in a directory, sorted and joined by spaces.
names() {
	find "$1/" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort | paste -sd' '
}

# new_session NAME TEXT...: made through the mount, with user and assistant taking turns.
new_session() {
	local dir=$MNT/all/$1 roles=(user assistant) turn=0 text
	shift
	mkdir "$dir"
	for text; do
		printf %s "$text" >"$dir/append/${roles[turn % 2]}"
		turn=$((turn + 1))
	done
}

claude_file() {
	echo "$HOME/.claude/projects/-srv-demo/$1.jsonl"
}

# claude_say ID UUID PARENT ROLE TEXT: adds one record to a Claude Code session.
claude_say() {
	local file second=0
	file=$(claude_file "$1")
	mkdir -p "${file%/*}"
	[ ! -e "$file" ] || second=$(wc -l <"$file")
	# shellcheck disable=SC2016 # for gojq
	gojq -cn --arg session "$1" --arg uuid "$2" --arg parent "$3" --arg role "$4" --arg text "$5" \
		--argjson second "$second" '
		{type: $role, uuid: $uuid, parentUuid: (if $parent == "" then null else $parent end),
		 sessionId: $session, cwd: "/srv/demo", timestamp: (1772600000 + $second | todate),
		 message: ({role: $role, content: [{type: "text", text: $text}]} +
			if $role == "assistant" then
				{id: ($session + $uuid), model: "demo-1", usage: {input_tokens: 10, output_tokens: 2}}
			else {} end)}' >>"$file"
}

# claude_session ID TEXT...: a Claude Code session whose records are m1, m2, ...
claude_session() {
	local id=$1 roles=(user assistant) turn=0 parent="" text
	shift
	for text; do
		claude_say "$id" "m$((turn + 1))" "$parent" "${roles[turn % 2]}" "$text"
		turn=$((turn + 1))
		parent=m$turn
	done
}

# How many lines the journal of a session's directory has.
journal_lines() {
	local file
	file=$STORE/sessions/$(gojq -r .id "$1/meta.json")/journal.jsonl
	if [ -e "$file" ]; then wc -l <"$file"; else echo 0; fi
}

# in_namespace FUNCTION: runs one of the test file's functions with mounts of its own, as root.
in_namespace() {
	need_fuse
	if [ "$EUID" -ne 0 ] || ! unshare --mount true; then
		skip "only root can make a mount namespace"
	fi
	# shellcheck disable=SC2046 # a function's name is one word
	timeout 200 unshare --mount bash -ec "$(declare -f $(compgen -A function | grep -v '^bats_'))
		BATS_TEST_TMPDIR=\$1
		trap 'clean_up || exit 1' EXIT
		trap 'echo \"failed: \$BASH_COMMAND\" >&2' ERR
		set -E
		$1" - "$BATS_TEST_TMPDIR" 3>&-
}
