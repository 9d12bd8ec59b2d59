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

@test "every link in the manual leads somewhere, and the README lists every page" {
	local page link
	for page in "$TOP/README.md" "$TOP"/docs/*.md "$TOP"/docs/agents/*.md; do
		while read -r link; do
			ls "${page%/*}/$link"
		done < <(grep -oP '\]\(\K[^):#]+\.md' "$page")
	done
	for page in "$TOP"/docs/*.md; do
		grep -F "(docs/${page##*/})" "$TOP/README.md"
	done
}
