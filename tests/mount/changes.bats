#!/usr/bin/env bats
# changes.diff, written/, by-file/ and by-commit/.

load common
load edits

# applies POSITION: to the files in first/, git's applying the patch gives written/.
applies() {
	mkdir -p first
	(cd first && git apply "$1/changes.diff") && diff -r first "$1/written"
}

@test "each position has the files as it left them, and a patch that gives them" {
	asks s1 "Make a greeter"
	writes s1 /srv/demo/src/new.c $'one\ntwo\n'
	edits s1 /srv/demo/old.txt b B $'a\nb'
	edits s1 /srv/demo/src/new.c two deux
	calls s1 Edit '{file_path: "/srv/demo/src/new.c", old_string: "one", new_string: "never"}' '"failed"'
	calls s1 Bash '{command: "rm src/new.c; cat >shell.txt <<EOF\nx\nEOF"}'
	writes s1 /etc/empty ""
	mount_sesfs
	local session=$MNT/by-id/s1
	equal "$(names "$session/@3/written")" src
	equal "$(cat "$session/@3/written/src/new.c")" $'one\ntwo'
	equal "$(cat "$session/written/src/new.c")" $'one\ndeux'
	equal "$(names "$session/written")" "@root old.txt src"
	run -1 diff -r "$session/@5/written" "$session/@7/written"
	contains "$output" $'< two\n---\n> deux'
	contains "$(head -1 "$session/changes.diff")" "Shell commands are not interpreted"
	mkdir first
	printf 'a\nb' >first/old.txt
	applies "$session"
	equal "$(gojq -c .files "$session/meta.json")" '["@root/etc/empty","old.txt","src/new.c"]'
	fails cp first/old.txt "$session/written/old.txt"
	equal "$(grep -rl deux "$MNT/" | wc -l)" 1
}

@test "a recorded text overrules the replay, and the patch names what it cannot show" {
	asks s1 "Tidy up"
	writes s1 /srv/demo/a $'1\n'
	edits s1 /srv/demo/a 1 2 $'1\n'
	edits s1 /srv/demo/a 2 3 $'2\nformatted\n'
	edits s1 /srv/demo/unseen x y
	writes s1 /srv/demo/moved-on $'1\n'
	edits s1 /srv/demo/moved-on 7 8
	calls s1 Read '{file_path: "/srv/demo/read"}' '{file: {content: "r\n", startLine: 1, numLines: 2, totalLines: 2}}'
	edits s1 /srv/demo/read r R
	calls s1 Read '{file_path: "/srv/demo/part"}' '{file: {content: "p\n", startLine: 1, numLines: 1, totalLines: 9}}'
	edits s1 /srv/demo/part p P
	mount_sesfs
	equal "$(cd "$MNT/latest/written" && grep -r '' | sort | paste -sd' ')" "a:3 a:formatted read:R"
	run -0 cat "$MNT/latest/changes.diff"
	contains "$output" "# unseen: not shown (1 edit): its whole text was never recorded"
	contains "$output" "# part: not shown"
	contains "$output" "# moved-on: not shown (2 edits): an edit does not fit"
	contains "$output" "1 as replayed, 1 changed from outside"
}

@test "recorded texts stay out of the cache, and come from the kept copy once the agent's file is gone" {
	asks s1 "Change one word"
	edits s1 /srv/demo/a old new $'only-in-the-record\nold\n'
	sesfs index
	sesfs keep s1
	rm "$(claude_file s1)"
	mount_sesfs
	equal "$(cat "$MNT/latest/written/a")" $'only-in-the-record\nnew'
	fails grep -rq only-in-the-record .cache
}

@test "a subagent's edits count for its parent, from the call that started it" {
	asks s1 "Delegate the work"
	writes s1 /srv/demo/a $'parent\n'
	calls s1 Task '{prompt: "edit a"}'
	AGENT=a1 asks s1 "edit a"
	AGENT=a1 edits s1 /srv/demo/a parent child
	AGENT=a1 writes s1 /srv/demo/b $'b\n'
	asks s1 "Thanks"
	mount_sesfs
	local session=$MNT/by-id/s1
	equal "$(cat "$session/written/a" "$session/@3/written/a")" $'child\nparent'
	applies "$session"
	contains "$(names "$MNT/by-file/demo/b")" "$(gojq -r .name "$session/meta.json")"
	equal "$(sesfs search --json file:b Delegate | gojq -r '.[].session_id')" s1
}

@test "a path with dots, a newline or .git stays inside written/" {
	asks s1 "Write odd files"
	writes s1 ../../../../outside $'1\n'
	writes s1 $'/srv/demo/two\nlines' $'2\n'
	writes s1 /srv/demo/.git/hooks/pre-commit $'3\n'
	writes s1 /srv/demo/sub/../.GIT $'4\n'
	writes s1 /srv/demo/@root/x $'5\n'
	writes s1 '/srv/demo/a "é" b' $'6\n'
	writes s1 /srv/demo/file $'7\n'
	writes s1 /srv/demo/file/below $'8\n'
	mount_sesfs
	equal "$(cd "$MNT/latest/written" && find . -type f -printf '%P|' | tr '|' '\n' | sort | paste -sd'|')" \
		'@.GIT|@.git/hooks/pre-commit|@@root/x|@root/outside|a "é" b|file/below|two␊lines'
	applies "$MNT/latest"
}

@test "written/ and by-file/ follow a session that grows, also by a name that tools look for" {
	asks s1 "Ignore things"
	writes s1 /srv/demo/a $'1\n'
	mount_sesfs
	is_absent "$MNT/latest/written/.gitignore"
	is_absent "$MNT/by-file/demo/.gitignore"
	equal "$(cat "$MNT/latest/written/a")" 1
	writes s1 /srv/demo/a $'longer\n' $'1\n'
	writes s1 /srv/demo/.gitignore $'*.o\n'
	eventually test -f "$MNT/latest/written/.gitignore"
	eventually test -d "$MNT/by-file/demo/.gitignore"
	equal "$(cat "$MNT/latest/written/a")" longer
	applies "$MNT/latest"
}

@test "a fork has the changes of its own path" {
	asks s1 "Count"
	writes s1 /srv/demo/a $'1\n'
	edits s1 /srv/demo/a 1 2
	mount_sesfs
	sesfs fork "$MNT/latest/@3" early
	equal "$(cat "$MNT/latest/branches/"{early,main}/written/a)" $'1\n2'
	equal "$(sesfs cat s1/branches/early/written/a)" 1
	rmdir "$MNT/latest/branches/early"
	rm -r "$(readlink -f "$MNT/latest")"
	equal "$(names "$MNT/all")$(names "$MNT/by-file")" ""
}

@test "a user's own file that has one of the new names stays in view" {
	asks s1 "Count"
	writes s1 /srv/demo/a $'1\n'
	mount_sesfs
	echo mine >"$MNT/latest/notes"
	sesfs unmount
	mv "$STORE"/scratch/s1/*/notes "$(echo "$STORE"/scratch/s1/*)/changes.diff"
	mount_sesfs
	equal "$(cat "$MNT/latest/changes.diff")" mine
	equal "$(find "$MNT/latest/" -name changes.diff | wc -l)" 1
	contains "$(cat "$MNT/latest/current/changes.diff")" "+1"
}

@test "Codex's patches are replayed, less those that failed" {
	codex_patches c1 $'*** Add File: a\n+one\n+two\n*** Add File: brief\n+x' \
		$'*** Update File: a\n@@\n-one\n+FAILS' \
		$'*** Update File: a\n*** Move to: sub/b\n@@\n one\n-two\n+deux\n*** Delete File: brief' \
		$'*** Update File: older\n@@\n-x\n+y'
	mount_sesfs
	equal "$(cd "$MNT/latest/written" && grep -r '' | paste -sd' ')" "sub/b:one sub/b:deux"
	contains "$(cat "$MNT/latest/changes.diff")" "# older: not shown"
	applies "$MNT/latest"
}

@test "Aider's blocks are replayed if it applied them" {
	block() {
		# shellcheck disable=SC2016 # a fence
		printf '#### %s  \n\n%s\n```\n<<<<<<< SEARCH\n%b=======\n%b>>>>>>> REPLACE\n```\n\n> %s  \n\n' "$@"
	}
	{
		printf '\n# aider chat started at 2026-03-04 05:06:07\n\n'
		block "make a loop" loop.py '' 'one\ntwo\n' "Applied edit to loop.py"
		block "in French" loop.py 'two\n' 'deux\n' $'Applied edit to loop.py  \n> Commit 1a2b3c4 Translate'
		block "in German" loop.py 'one\n' 'eins\n' "The LLM did not conform to the edit format."
	} >.aider.chat.history.md
	mount_sesfs
	equal "$(cat "$MNT/latest/written/loop.py")" $'one\ndeux'
	applies "$MNT/latest"
	equal "$(cat "$MNT/by-commit/1a2b3c4/written/loop.py")" $'one\ndeux'
}

@test "Gemini CLI and OpenCode record a file's text beside the call" {
	local dir=.local/share/opencode/storage
	mkdir -p .gemini/tmp/p/chats "$dir"/{session/p,message/ses_1,part/msg_1}
	gojq -n '{sessionId: "g1", projectHash: "p", startTime: "2026-03-04T05:06:07Z", messages: [{id: "1", type: "gemini", toolCalls: [
		{id: "c", name: "replace", status: "success", args: {file_path: "/a", old_string: "b", new_string: "c"},
		 result: [{functionResponse: {id: "c", name: "replace", response: {output: "done"}}}],
		 resultDisplay: {originalContent: "a\n b\n", newContent: "a\n corrected\n"}}]}]}' >.gemini/tmp/p/chats/session-1.json
	gojq -n '{id: "ses_1", directory: "/srv/demo", time: {created: 1772600000000}}' >"$dir/session/p/ses_1.json"
	gojq -n '{id: "msg_1", sessionID: "ses_1", role: "assistant", time: {created: 1772600000000}}' >"$dir/message/ses_1/msg_1.json"
	gojq -n '{id: "prt_1", type: "tool", tool: "edit", callID: "c", state: {status: "completed", output: "",
		input: {filePath: "/srv/demo/o", oldString: "x", newString: "y"},
		metadata: {filediff: {before: "w\nx\n", after: "w\ny\n"}}}}' >"$dir/part/msg_1/prt_1.json"
	mount_sesfs
	equal "$(cat "$MNT/by-id/g1/written/@root/a")" $'a\n corrected'
	mkdir first
	printf 'w\nx\n' >first/o
	applies "$MNT/by-id/ses_1"
}

@test "by-file/ and file: know who changed a file, in any worktree, and not who read it" {
	asks s1 "Fix the login"
	edits s1 /srv/demo/src/login.c a b
	CWD=/srv/demo/.worktrees/x asks s2 "Fix the login again"
	CWD=/srv/demo/.worktrees/x edits s2 src/login.c b c
	asks s3 "Explain the login"
	calls s3 Read '{file_path: "/srv/demo/src/login.c"}'
	calls s3 Write '{file_path: "/srv/demo/src/login.c", content: ""}' '"failed"'
	edits s3 /srv/demo/src/oldlogin.c a b
	mount_sesfs
	equal "$(gojq -r .id "$MNT"/by-file/demo/src/login.c/*/meta.json | sort | paste -sd' ')" "s1 s2"
	local filter
	for filter in file:login.c file:src/login.c; do
		equal "$(sesfs search --json role:user "$filter" login | gojq -r '.[].session_id' | sort | paste -sd' ')" "s1 s2"
	done
}

@test "by-commit/ leads to the position that made a commit" {
	asks s1 "Commit it and open a request"
	writes s1 /srv/demo/a $'1\n'
	calls s1 Bash '{command: "git commit -am one"}' null $'hook ran\n[main (root-commit) abcdef1] one\n 1 file changed'
	edits s1 /srv/demo/a 1 2
	calls s1 Bash '{command: "git commit -am two"}' null '[topic/x abcd9876] two'
	calls s1 Bash '{command: "cat log"}' null '[main 1234567] only quoted'
	calls s1 Bash '{command: "gh pr create --fill"}' null https://forge.example/o/r/pull/12
	mount_sesfs
	equal "$(names "$MNT/by-commit")" "abcd9876 abcdef1"
	equal "$(cat "$MNT"/by-commit/{abcde,abcd9876543210abcd9876543210abcd98765432}/written/a)" $'1\n2'
	is_absent "$MNT/by-commit/abcd"
	equal "$(gojq -c '[.commits, .pull_requests]' "$MNT/latest/meta.json")" \
		'[["abcdef1","abcd9876"],["https://forge.example/o/r/pull/12"]]'
}
