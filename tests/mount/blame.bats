#!/usr/bin/env bats

load common
load edits

RETRY=$'int retry(struct request *request)\n{\n\twhile (request->attempts++ < MOST_ATTEMPTS)\n\t\tsleep_with_jitter(request, "backing off");\n\treturn give_up_on(request);\n}\n'
PARSE=$'static int parse_header(const char *line)\n{\n\tconst char *colon = strchr(line, \':\');\n\treturn colon ? store_header(line, colon + 1) : reject_header(line);\n}\n'

setup() {
	scratch_home
	mkdir -p clone/.git clone/src
}

# For each line of a file, its session or a dash.
authors() {
	# shellcheck disable=SC2016 # for gojq
	sesfs blame --json "$1" | gojq -r --argjson count "$(wc -l <"$1")" \
		'. as $all | [range(1; $count + 1) as $n | first($all[] | select(.line == $n).session_id) // "-"] | join(" ")'
}

@test "each line has its edit, in a clone elsewhere, and the key has the prompt that asked for it" {
	asks s1 "Retry failed requests, since the gateway drops them"
	asks s1 "yes"
	THOUGHT="Jitter keeps the clients apart." writes s1 /srv/demo/src/net.c "$RETRY"
	DAY=4 asks s2 "Give up more loudly"
	DAY=4 edits s2 /srv/demo/src/net.c $'\treturn give_up_on(request);\n}' $'\tlog_failure_of(request);\n\treturn give_up_on(request);\n}'
	printf '%s' "/* typed by a person, afterwards */"$'\n'"${RETRY/$'\t'return/$'\tlog_failure_of(request);\n\t'return}" >clone/src/net.c
	equal "$(authors clone/src/net.c)" "- s1 s1 s1 s1 s2 s1 s1"
	run -0 sesfs blame clone/src/net.c
	[[ ${lines[1]} =~ ^[0-9a-f]{8}@3\ +\(2026-03-04\ 2\)\ int\ retry ]]
	contains "$output" "    Retry failed requests, since the gateway drops them"
	never_prints Jitter sesfs blame -L 4,5 clone/src/net.c
	contains "$(sesfs blame -L 5 clone/src/net.c)" "Jitter keeps the clients apart."
	equal "$(sesfs blame --json -L 6 clone/src/net.c | gojq -c '.[] | [.line, .n, .prompt, .time[:10], has("root_id")]')" \
		'[6,2,"Give up more loudly","2026-03-05",false]'
}

@test "the path resumes the agent as it was just after the edit" {
	asks s1 "Retry failed requests"
	writes s1 /srv/demo/src/net.c "$RETRY"
	asks s1 "Something later"
	printf %s "$RETRY" >clone/src/net.c
	local path
	path=$(sesfs blame --json clone/src/net.c | gojq -r '.[0].path')
	equal "$(sesfs cat "$path/written/src/net.c")" "${RETRY%$'\n'}"
	sesfs resume --print --cwd clone "$path"
	grep -q sleep_with_jitter .claude/projects/*clone/*.jsonl
	fails grep "Something later" .claude/projects/*clone/*.jsonl
}

@test "a line that was there before is not the rewriter's" {
	asks s1 "Retry failed requests"
	writes s1 /srv/demo/src/net.c "$RETRY"
	asks s2 "Parse the headers too"
	writes s2 /srv/demo/src/net.c "$PARSE$RETRY" "$RETRY"
	printf %s "$PARSE$RETRY" >clone/src/net.c
	equal "$(authors clone/src/net.c)" "s2 s2 s2 s2 s2 s1 s1 s1 s1 s1 s1"
	rm "$(claude_file s1)"
	equal "$(authors clone/src/net.c)" "s2 s2 s2 s2 s2 - - - - - -"
}

@test "a formatter takes no line from its author" {
	asks s1 "Retry failed requests"
	writes s1 /srv/demo/src/net.c "$RETRY"
	printf '%s\r\n' "int retry( struct request* request ) {" "  while (request->attempts++ < MOST_ATTEMPTS)" \
		"    sleep_with_jitter(" "        request," "        'backing off'," "    )" "  return give_up_on(request)" "}" >clone/src/net.c
	equal "$(authors clone/src/net.c)" "s1 s1 s1 s1 s1 s1 s1 s1"
}

@test "code that was moved keeps its author, and a copy has none" {
	asks s1 "Write the client"
	writes s1 /srv/demo/src/net.c "$PARSE$RETRY"
	printf %s "$PARSE$RETRY" | tee clone/src/net.c >clone/src/client.c
	equal "$(authors clone/src/client.c)" "- - - - - - - - - - -"
	rm clone/src/net.c
	equal "$(authors clone/src/client.c)" "s1 s1 s1 s1 s1 s1 s1 s1 s1 s1 s1"
}

@test "what many files have was moved from none of them" {
	asks s1 "Write three tests"
	local name
	for name in a b c; do
		writes s1 "/srv/demo/src/$name.c" "$PARSE$RETRY"
	done
	printf %s "$PARSE$RETRY" >clone/src/d.c
	equal "$(authors clone/src/d.c)" "- - - - - - - - - - -"
}

@test "a brace or a common line needs its neighbours, and a line written once is blamed once" {
	asks s1 "Retry failed requests"
	writes s1 /srv/demo/src/net.c "$RETRY"
	printf '%s' $'void other(void)\n{\n\treturn give_up_on(request);\n}\n'"$RETRY" >clone/src/net.c
	equal "$(authors clone/src/net.c)" "- - - - s1 s1 s1 s1 s1 s1"
	printf 'void other(void)\n{\n}\n' >clone/src/net.c
	equal "$(authors clone/src/net.c)" "- - -"
	contains "$(sesfs blame clone/src/net.c 2>&1)" "no recorded edit wrote any of these lines"
}

@test "a failed edit and a fork's copy of an edit are no authors" {
	asks s2 "Retry failed requests"
	writes s2 /srv/demo/src/net.c "$RETRY"
	sed 's/"sessionId":"s2"/"sessionId":"s1"/' "$(claude_file s2)" >"$(claude_file s1)"
	DAY=5 asks s1 "Go on from here"
	DAY=5 calls s1 Write "{file_path: \"/srv/demo/src/net.c\", content: $(quoted "$PARSE")}" '"failed"'
	printf %s "$PARSE$RETRY" >clone/src/net.c
	equal "$(authors clone/src/net.c)" "- - - - - s2 s2 s2 s2 s2 s2"
}

@test "a subagent's edit has the session that started it, and the person's prompt" {
	asks s1 "Make the client patient"
	calls s1 Task '{prompt: "add a retry"}'
	AGENT=a1 asks s1 "add a retry"
	AGENT=a1 writes s1 /srv/demo/src/net.c "$RETRY"
	printf %s "$RETRY" >clone/src/net.c
	run -0 sesfs blame --json -L 1 clone/src/net.c
	equal "$(gojq -c '.[] | [.root_id, .prompt, .session_id != "s1"]' <<<"$output")" '["s1","Make the client patient",true]'
	contains "$(sesfs cat "$(gojq -r '.[0].path' <<<"$output")")" sleep_with_jitter
}

@test "Codex's patches and here-documents have authors too" {
	codex_patches c1 "*** Update File: src/net.c"$'\n@@\n'"$(printf %s "$RETRY" | sed 's/^/+/')"
	asks s1 "Parse the headers"
	calls s1 Bash "{command: $(quoted "cat >>src/net.c <<'EOF'"$'\n'"${PARSE}EOF")}"
	printf %s "$RETRY$PARSE" >clone/src/net.c
	equal "$(authors clone/src/net.c)" "c1 c1 c1 c1 c1 c1 s1 s1 s1 s1 s1"
}

@test "control characters stay text, and bad input is named" {
	asks s1 $'Retry \e]0;title\a failed requests'
	writes s1 /srv/demo/src/net.c "$RETRY"
	printf '%s\e[2J\n' "$RETRY" >clone/src/net.c
	never_prints $'\e' sesfs blame clone/src/net.c
	never_prints $'\e' sesfs blame -L 1 clone/src/net.c
	fails_saying "has only 7 lines" sesfs blame -L 8 clone/src/net.c
	fails_saying "-L takes a line or a range" -2 sesfs blame -L 5,2 clone/src/net.c
	fails_saying "No such file" sesfs blame absent.c
	fails_saying "not a regular file" sesfs blame clone
	printf 'a\0b' >binary
	fails_saying "is not text" sesfs blame binary
}
