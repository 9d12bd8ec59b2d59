#!/usr/bin/env bats
# The examples in the manual, run as they are written. In their output, … stands for any text.

load common
load edits

TOP=$BATS_TEST_DIRNAME/../..

setup() {
	scratch_home
	claude_session 5e551011-0000-4000-8000-000000000001 "Why does the login test fail?" \
		"The token expires before the clock is frozen." "Make the token last longer." "It now lasts one hour."
	local earlier=c0de5e55-0000-4000-8000-000000000002 code=$'while (!send_request(request))\n\tsleep_with_jitter(request->attempts);\n'
	DAY=1 asks "$earlier" "Retry requests that the gateway drops."
	DAY=1 THOUGHT="Without jitter, all clients would come back at once." writes "$earlier" /srv/demo/net.c "$code"
	mkdir demo
	sed -i "s|/srv/demo|$HOME/demo|g" .claude/projects/*/*.jsonl
	printf %s "$code" >demo/net.c
	mount_sesfs
}

vim() {
	timeout 60 vim -Nu NONE -i NONE -es -c '%s/Make the token last longer/Freeze the clock first/' -c wq "$@" </dev/null
}

sesfs() {
	timeout 60 sesfs "$@" 3>&-
}

# check_example COMMAND EXPECTED
check_example() {
	[ -n "$1" ] || return 0
	echo "\$ $1"
	eval "$1" >"$HOME/shown" </dev/null
	local pattern
	pattern=$(sed -e 's/[][\\*?()]/\\&/g' -e 's/…/*/g' <<<"$2")
	# shellcheck disable=SC2053 # it is a pattern
	[[ $(<"$HOME/shown") == $pattern ]] || equal "$(<"$HOME/shown")" "$2"
	checked=$((checked + 1))
}

run_examples() {
	local line command="" expected=""
	checked=0
	while IFS= read -r line; do
		if [[ $line == '$ '* || $line == '```' ]]; then
			check_example "$command" "$expected"
			command="" expected=""
			[[ $line == '```' ]] || command=${line#'$ '}
		elif [ -n "$command" ]; then
			expected+=$line$'\n'
		fi
	done < <(sed -n "/^\`\`\`console$/,/^\`\`\`$/p" "$1")
	equal "$checked" "$(grep -c '^\$ ' "$1")"
}

@test "the README's example" {
	run_examples "$TOP/README.md"
}

@test "the recipes" {
	run_examples "$TOP/docs/recipes.md"
}

without_code() {
	# shellcheck disable=SC2016 # Markdown
	sed -E '/^`{3}/,/^`{3,}$/d' "$1"
}

anchors() {
	without_code "$1" | sed -n 's/^#\+ //p' | tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\n-'
}

@test "every link in the manual leads somewhere, and the README lists every page" {
	local page link target
	for page in "$TOP/README.md" "$TOP"/docs/*.md "$TOP"/docs/agents/*.md; do
		while read -r link; do
			echo "$page: $link"
			target=${page%/*}/${link%#*}
			[[ $link != '#'* ]] || target=$page
			[ -f "$target" ]
			[[ $link != *'#'* ]] || anchors "$target" | grep -xF -- "${link#*#}"
		done < <(without_code "$page" | grep -oP '\]\(\K[^):]+(?=\))')
	done
	for page in "$TOP"/docs/*.md; do
		grep -F "(docs/${page##*/})" "$TOP/README.md"
	done
}

# formats_with COLUMN: the formats that have something in that column of the table of agents.
formats_with() {
	awk -F'|' -v name=" $1 " '
		$2 == " Agent " { for (i = 2; i < NF; i++) if ($i == name) column = i }
		$2 ~ /agents\// && $column ~ /[a-z]/ { gsub(/[ `]/, "", $3); print $3 }' "$TOP/docs/agents.md" | sort
}

@test "the table of agents has each format, and says which are exported and imported" {
	local agents page agent
	agents=$(sesfs --complete list --agent "" | sort)
	equal "$(formats_with Format)" "$agents"
	equal "$(formats_with Export)" "$(sesfs --complete resume --in "" | sort)"
	equal "$(formats_with Import)" "$(sesfs --complete import --format "" | grep -xF "$agents" | sort)"
	page=$(man -l "$SESFS_BUILD/sesfs.1" | sed -n '/^FORMATS/,/^EXIT/p')
	for agent in $agents; do
		contains "$page" " $agent "
	done
}

@test "the journal's page names every kind of change, member and register that these writes make" {
	local name session=$MNT/by-id/5e55
	sesfs keep c0de
	echo more >>"$session/transcript.md"
	vim "$session/transcript.md"
	mkdir "$session/branches/idea" "$session/bookmarks/here" "$MNT/all/own"
	echo 1 >"$session/branches/idea/tip"
	ln -sfn branches/idea "$session/current"
	echo why >"$session/note"
	echo '{"model":"m"}' >"$session/settings.json"
	mv "$session/bookmarks/here" "$session/bookmarks/there"
	rmdir "$session/bookmarks/there"
	sesfs compact 5e55 --clear
	sesfs checkpoint c0de
	mv "$MNT/all/own" "$MNT/all/mine"
	rm -r "$MNT/all/mine"
	jq -r '(.what // empty), keys[], (.message // {} | keys[]), (.set[]? | keys[],
		(.key | if startswith("session/") then . else sub("/.*"; "/") end), (.value | objects | keys[]))' \
		"$STORE"/sessions/*/journal.jsonl | sort -u >names
	[ "$(wc -l <names)" -ge 50 ]
	# A message's other fields are those of messages.jsonl.
	cat "$TOP/docs/journal.md" <(sed -n '/^## messages.jsonl/,/^## meta/p' "$TOP/docs/tree.md") >described
	while read -r name; do
		echo "$name"
		grep -qE "(\`|\{|, )$name(\`|[A-Z,}])" described
	done <names
}
