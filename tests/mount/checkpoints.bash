# shellcheck shell=bash
# Shared by the tests of checkpoints.

# put PATH [TEXT]: a file in ~/project.
put() {
	mkdir -p "$(dirname "project/$1")"
	printf '%s\n' "${2-text}" >"project/$1"
}

# session_in ID DIR: a Claude Code session with that working directory.
session_in() {
	claude_session "$1" "said in $1"
	sed -i "s|/srv/demo|$2|" "$(claude_file "$1")"
}

git_as_user() {
	git -c user.name=x -c user.email=x@example.com -c protocol.file.allow=always "$@"
}

# saved ID [OPTION...]: makes a checkpoint, and prints its paths, joined by spaces.
saved() {
	local commit
	commit=$(timeout 60 sesfs checkpoint "$@") || return
	git -C "$STORE/checkpoints.git" ls-tree -r --name-only "$commit" | paste -sd' '
}

# Runs the command that the last `run sesfs restore` printed.
go_back() {
	# shellcheck disable=SC2154 # bats sets it
	contains "$output" "to go back: " && eval "${output##*to go back: } --yes"
}

# plant_checkpoint ID DIR [NOTES]: all of DIR but the store, as the first release saved it: with no notes
# unless they are given. Prints the commit.
plant_checkpoint() (
	export GIT_DIR=$STORE/checkpoints.git GIT_INDEX_FILE=$BATS_TEST_TMPDIR/index
	mkdir -p "$STORE"
	git init -q --bare
	rm -f "$GIT_INDEX_FILE"
	git -C "$2" --work-tree=. add -- . ':!.local/share/sesfs' ':!.cache'
	commit=$(git_as_user commit-tree -m checkpoint -m "Session: $1"$'\n'"${3-}" "$(git write-tree)")
	git update-ref "refs/checkpoints/$1/$commit" "$commit"
	echo "$commit"
)
