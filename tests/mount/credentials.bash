# Invented credentials in sessions; see credentials.py.

credentials() {
	timeout 250 "$BATS_TEST_DIRNAME/credentials.py" "$@"
}

# Sets SESSION to the one that holds a GitHub token, and TOKEN to that.
# shellcheck disable=SC2034 # for the tests
plant() {
	PLANTED=$BATS_TEST_TMPDIR/planted
	credentials plant >"$PLANTED"
	[ "$(wc -l <"$PLANTED")" -ge 30 ]
	read -r SESSION _ TOKEN < <(grep github-token "$PLANTED")
	TOKEN=ghp_$TOKEN
}

# each_session FUNCTION: calls it with the id of each.
each_session() {
	local id
	while read -r id _; do
		"$1" "$id" </dev/null || return
	done <"$PLANTED"
}

# These two run a command, and look at what it prints.
shows_all() {
	"$@" >"$BATS_TEST_TMPDIR/printed"
	credentials shown "$PLANTED" <"$BATS_TEST_TMPDIR/printed" | diff - "$PLANTED"
}

shows_none() {
	"$@" >"$BATS_TEST_TMPDIR/printed"
	[ -s "$BATS_TEST_TMPDIR/printed" ]
	prints_nothing credentials shown "$PLANTED" <"$BATS_TEST_TMPDIR/printed"
}
