#!/usr/bin/env bats
# Finding a session by its name, project, day and git branch; chat/, index.tsv and recall.

load common

ID=5e551011-0000-4000-8000-000000000001
NAME=2026-03-04-fix-the-login-test-5e551011
FORMER_NAME=2026-03-04-can-you-fix-the-login-test-5e551011

# session_in ID DIR [BRANCH [DAY]]
session_in() {
	claude_session "$1" "survey $1 rows" "Done."
	# shellcheck disable=SC2016 # for gojq
	gojq -c --arg dir "$2" --arg branch "${3:-}" --arg day "${4:-2026-03-04}" \
		'.cwd = $dir | .gitBranch = $branch | .timestamp |= $day + .[10:]' "$(claude_file "$1")" >record
	mv record "$(claude_file "$1")"
}

projects() {
	sesfs list --json "$@" | jq -r 'sort_by(.id) | map("\(.id)=\(.project)") | join(" ")'
}

settings() {
	mkdir -p .config/sesfs
	echo "$1" >.config/sesfs/config.json
}

@test "a name that an earlier release gave works everywhere, unlisted" {
	claude_session "$ID" "Can you fix the login test?" "Fixed the clock."
	mount_sesfs
	cd "$MNT"
	equal "$(names all)" "$NAME"
	for dir in all by-agent/claude-code by-project/demo by-date/2026/03/04; do
		contains "$(cat "$dir/$FORMER_NAME/transcript.md")" "Fixed the clock."
	done
	contains "$(cat "chat/$FORMER_NAME.md" "search/clock/01-$FORMER_NAME-2.md")" "Fixed the clock."
	equal "$(sesfs cat "$FORMER_NAME/meta.json" | jq -r .name)" "$NAME"
	echo more >>"all/$FORMER_NAME/append/user"
	mv "all/$FORMER_NAME" all/login
	equal "$(names all)" login
	rm -r "all/$FORMER_NAME"
	is_absent "all/$NAME"
	mv .trash/any-5e551011 all/back
	contains "$(cat "all/$NAME/transcript.md")" more
	contains "$(sesfs list)" " back"
	is_absent all/other-5e551012
}

@test "of two sessions with one suffix, each has only its own names" {
	claude_session "$ID" "Can you fix the login test?"
	claude_session "${ID%1}2" "Please prune the pears"
	contains "$(sesfs cat "all/$FORMER_NAME")" login
	contains "$(sesfs cat all/2026-03-04-please-prune-the-pears-5e551011)" pears
	fails sesfs cat all/any-5e551011
}

@test "a title far into a long file names the session from the first listing on" {
	claude_session "$ID" "count the pears" "$(printf '%70000s' x)"
	echo '{"type":"ai-title","aiTitle":"Pear census"}' >>"$(claude_file "$ID")"
	claude_say "$ID" m3 m2 user "$(printf '%70000s' y)"
	equal "$(sesfs ls all)" 2026-03-04-pear-census-5e551011
	echo '{"type":"custom-title","customTitle":"Plum census"}' >>"$(claude_file "$ID")"
	equal "$(sesfs list --json | jq -c '.[0] | [.name, .title]')" '["2026-03-04-pear-census-5e551011","Plum census"]'
}

@test "a repository's subdirectories and worktrees are one project" {
	git init -q code/orchard
	git -C code/orchard -c user.name=t -c user.email=t@example.org commit -q --allow-empty -m start
	git -C code/orchard worktree add -q ../../elsewhere/graft
	mkdir code/orchard/src code/plain
	git init -q "$HOME"
	session_in a "$HOME/code/orchard"
	session_in b "$HOME/code/orchard/src"
	session_in c "$HOME/elsewhere/graft"
	session_in d "$HOME/code/orchard/.worktrees/gone"
	session_in e "$HOME/code/plain"
	equal "$(projects)" "a=orchard b=orchard c=orchard d=orchard e=plain"
	equal "$(sesfs ls by-project | xargs)" "orchard plain"
	equal "$(sesfs ls by-project/graft | wc -l)" 1
	equal "$(sesfs list --project orchard | wc -l) $(sesfs search survey project:orchard | wc -l) $(sesfs recall survey project:orchard | wc -l)" "4 4 4"
	equal "$(sesfs stats --json --project orchard | jq .total.sessions)" 4
	equal "$(cd code/orchard && sesfs list --project . | wc -l)" 4
}

@test "directories that are gone, or are Windows's, belong together by their layout" {
	session_in a /gone/me/cli main
	session_in b /gone/me/cli/.worktrees/1 fix
	session_in c /gone/me/cli/.claude/worktrees/x/src fix
	session_in d /gone/me/cli/cmd main
	session_in e /gone/you/cli main
	session_in f 'C:\work\orchard'
	session_in g '\\?\c:\work\orchard'
	equal "$(projects)" "a=me-cli b=me-cli c=me-cli d=me-cli e=you-cli f=orchard g=orchard"
	equal "$(sesfs list --project cli | wc -l) $(sesfs search survey project:cli | wc -l) $(sesfs ls by-project/cli | wc -l)" "5 5 5"
	equal "$(sesfs ls by-project/1 | wc -l)" 1
}

@test "a move is followed by projects and by resume" {
	mkdir -p new/src
	session_in a /old/place/src
	session_in b "$HOME/new/src"
	settings '{"moved": {"/old/place": "/then", "/then": "~/new"}}'
	equal "$(projects)" "a=src b=src"
	contains "$(sesfs resume a --print)" "cd $HOME/new/src && claude --resume"
	settings '{"moved": {"/old": "relative"}}'
	fails_saying "must be an absolute path" sesfs list
}

@test "a session is under each local day on which it has a message, and under its git branch" {
	session_in a /srv/a feature 2026-02-09
	session_in b /srv/b feature/pears 2026-03-01
	claude_say a m3 m2 user later
	mount_sesfs
	equal "$(cd "$MNT" && echo by-date/*/*/*/*-a-*)" \
		"$(cd "$MNT/all" && echo by-date/2026/{02/09,03/04}/"$(echo *-a-*)")"
	equal "$(names "$MNT/by-date/2026/03")" "01 04"
	equal "$(TZ=WEST+8 sesfs ls by-date/2026/02 | xargs)" "08 28"
	equal "$(names "$MNT/by-git-branch")" feature
	contains "$(cat "$MNT"/by-git-branch/feature/2026*/transcript.md)" "survey a"
	contains "$(cat "$MNT"/by-git-branch/feature/pears/*/transcript.md)" "survey b"
	echo today >>"$MNT/by-id/b/append/user"
	contains "$(names "$MNT/by-date")" "$(date -u +%Y)"
}

@test "list and stats take a period, and stats counts by week, month and session" {
	session_in a /srv/a main 2026-02-09
	session_in b /srv/b main 2026-03-01
	equal "$(projects --since 2026-02-10) $(projects --until 2026-02-09) $(projects --since 20260301)" "b=b a=a b=b"
	equal "$(projects --until today)" "a=a b=b"
	equal "$(sesfs stats --json --by week | jq -c '[.by_week[].week]')" '["2026-W07","2026-W09"]'
	equal "$(sesfs stats --json --by month --since 2026-03-01 | jq -c '[.by_month[] | .month, .output_tokens]')" '["2026-03",2]'
	contains "$(sesfs stats --by session --until 2026-02-28)" 2026-02-09-survey-a-rows
	equal "$(sesfs stats --json --agent codex | jq .total.sessions)" 0
	fails_saying "takes a day or a time" -2 sesfs list --since soon
}

@test "a cost by list prices is marked as an estimate" {
	claude_session a "count pears" "Four."
	sed -i 's/demo-1/claude-opus-4-6/; s/"output_tokens":2/"output_tokens":100000/' "$(claude_file a)"
	# shellcheck disable=SC2016 # it is a price
	contains "$(sesfs stats)" '~$2.50'
	equal "$(sesfs stats --json | jq '.total.cost == .total.estimated_cost and .prices_date != null')" true
}

@test "chat/ has each branch's words once, and grep -r from the root meets each message once" {
	claude_session "$ID" $'first\tline' "A pear." "second" "A plum."
	claude_say "$ID" m5 m2 user "a quince instead"
	mount_sesfs
	cd "$MNT"
	equal "$(grep -rhE 'pear|plum|quince' chat/ | xargs)" "A pear. a quince instead A plum."
	equal "$(stat -c '%a %Y' "chat/$(names all).md")" "400 1772600004"
	fails cp /dev/null "chat/$(names all).md"
	equal "$(cut -f 1,3- index.tsv)" "$(printf '%s\t%s\t%s\t%s\t%s\t%s\n' updated agent project git_branch messages title \
		2026-03-04T04:53:24Z claude-code demo "" 3 "first line")"
	equal "$(grep -rE 'first\sline|pear' . | grep -vc README)" 2
	equal "$(rg -c 'first\sline' . | wc -l)" 1
	claude_say "$ID" m6 m5 assistant "A fig."
	eventually grep -q fig chat/*.md
	eventually grep -q $'\t4\t' index.tsv
}

@test "the new listings open no transcript once the cache is warm" {
	[ -z "${ASAN_OPTIONS:-}" ] || export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 # it cannot run under strace
	claude_session a "count pears" "$(printf '%70000s' x)"
	sesfs list
	strace -o /dev/null true || skip "strace cannot trace here"
	for command in "ls chat" "cat index.tsv" "ls by-date/2026/03/04" "ls by-git-branch" "ls by-project"; do
		# shellcheck disable=SC2086 # two words
		strace -f -e trace=openat -o opened sesfs $command
		grep -q catalog opened
		fails grep -E 'a\.jsonl|parsed/' opened
	done
}

@test "recall prints paths that cat takes, and search points to it on a terminal" {
	claude_session "$ID" "What about the hooks?" "We chained them."
	contains "$(sesfs cat "$(sesfs recall hook chaining | cut -f 1)")" "We chained them."
	equal "$(sesfs recall --json chaining | jq -c '.[0] | keys')" "$(sesfs search --json chained | jq -c '.[0] | keys')"
	contains "$(script -qec 'sesfs search chaining' /dev/null)" "sesfs recall"
	never_prints recall sh -c 'sesfs search chaining 2>&1'
	contains "$(script -qec 'stty cols 80; sesfs list' /dev/null)" 5e551011
}

@test "a thread that Codex has renamed keeps the name of its first title" {
	local id=019fc700-0000-7000-8000-00000000000a
	mkdir -p .codex/sessions/2026/03/04
	echo '{"timestamp":"2026-03-04T05:06:07Z","type":"response_item","payload":{"type":"message","role":"user","content":"go"}}' \
		>".codex/sessions/2026/03/04/rollout-2026-03-04T05-06-07-$id.jsonl"
	printf '{"id":"%s","thread_name":"%s census"}\n' "$id" Pear "$id" Fig "$id" Plum >.codex/session_index.jsonl
	equal "$(sesfs list --json | jq -c '.[0] | [.name, .title]')" '["2026-03-04-pear-census-0000000a","Plum census"]'
}
