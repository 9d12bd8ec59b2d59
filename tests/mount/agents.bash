# Agents' files that the tests of keeping share.
# shellcheck disable=SC2016 # for gojq

# opencode_say N ROLE TEXT: message N of a session in OpenCode's tree of JSON files.
opencode_say() {
	local dir=$HOME/.local/share/opencode/storage
	mkdir -p "$dir/session/p" "$dir/message/ses_demo" "$dir/part/msg_$1"
	gojq -n --argjson n "$1" '{id: "ses_demo", title: "Demo", directory: "/srv/demo",
		time: {created: 1772600000000, updated: (1772600000000 + $n * 1000)}}' >"$dir/session/p/ses_demo.json"
	gojq -n --argjson n "$1" --arg role "$2" '{id: "msg_\($n)", sessionID: "ses_demo", role: $role,
		time: {created: (1772600000000 + $n * 1000)}, tokens: {input: 7, output: 3}}' >"$dir/message/ses_demo/msg_$1.json"
	gojq -n --arg text "$3" '{id: "prt_1", type: "text", text: $text}' >"$dir/part/msg_$1/prt_1.json"
}

# tool_result ID NAME TEXT: a side file of a Claude Code session.
tool_result() {
	local dir=$HOME/.claude/projects/-srv-demo/$1/tool-results
	mkdir -p "$dir"
	echo "$3" >"$dir/$2"
}
