#!/usr/bin/env bats
# What the shell's ways of writing mean.

load common

setup() {
	scratch_home
	claude_session s1 one two
	mount_sesfs
	new_session s one two
	S=$MNT/all/s
	AGENT=$MNT/by-id/s1
}

@test "the three ways to append" {
	echo three >>"$S/transcript.md"
	printf '## Assistant\nfour\n\n## system\n\nfive\n' >>"$S/transcript.md"
	printf '## user\n\0six\n' >"$S/append/user"
	echo '{"role":"assistant","content":"seven","mine":12345678901234567890123}' >>"$S/messages.jsonl"
	equal "$(jq -c '[.role, .content]' "$S/slices/3-.jsonl" | paste -sd' ')" \
		'["user","three"] ["assistant","four"] ["system","five"] ["user","## user\n\u0000six\n"] ["assistant","seven"]'
	contains "$(cat "$S/messages.jsonl")" '"mine":12345678901234567890123}'
	equal "$(names "$S/branches")" main
}

@test "several closes of one open file make one message, with one id" {
	{
		/bin/echo a
		cp "$S/tip" first-id
		/bin/echo b
	} >"$S/append/user"
	cmp first-id "$S/tip"
	equal "$(said "$S")" $'one|two|a\nb'
}

@test "several closes of one save end as that one save" {
	cp "$S/transcript.md" before
	{
		head -n 3 before
		tail -n +4 before
	} >"$S/transcript.md"
	equal "$(names "$S/branches")" main
	{
		head -n 3 before | sed s/one/ONE/
		tail -n +4 before
	} >"$S/transcript.md"
	equal "$(names "$S/branches")" "edit-1 main"
	equal "$(said "$S")" "ONE|two"
}

@test "a new session records who made it and where" {
	git init -q -b trunk project
	git -C project -c user.name=n -c user.email=e@example.org commit -q --allow-empty -m start
	(cd project && mkdir "$MNT/all/outside")
	(cd "$MNT/all" && mkdir inside)
	equal "$(jq -r '[.user, .cwd, .git_branch, .git_commit] | join(" ")' "$MNT/all/outside/meta.json")" \
		"$(id -un) $HOME/project trunk $(git -C project rev-parse HEAD)"
	equal "$(jq .cwd "$MNT/all/inside/meta.json")" null
}

@test "fork, bookmark, rewind, switch, rename and discard" {
	cd "$S"
	mkdir branches/idea bookmarks/start
	equal "$(readlink current)" branches/main
	ln -sfn branches/idea current
	echo three >>transcript.md
	echo 1 >current/tip
	equal "$(said .) $(said branches/idea.1) $(said bookmarks/start)" "one one|two|three one|two"
	mv branches/idea branches/better
	equal "$(readlink current)" branches/better
	rm current
	ln -s branches/idea.1 current
	local tip
	tip=$(cat current/tip)
	rmdir branches/idea.1
	equal "$(readlink current) $(names branches)" "branches/better better main"
	contains "$(cat log.txt)" "discard  idea.1  $tip -> -"
	equal "$(said "@$tip")" "one|two|three"
	fails rmdir branches/main
	fails mkdir branches/12
	fails mkdir branches/start
	fails rm -r branches/better
	equal "$(sesfs cat s/branches/better/messages.jsonl | jq -r .content)" one
}

@test "a write to an agent's session goes to a branch, and its file stays as it was" {
	cp "$(claude_file s1)" original
	echo three >>"$AGENT/transcript.md"
	echo four >"$AGENT/branches/main/append/assistant"
	cmp original "$(claude_file s1)"
	equal "$(readlink "$AGENT/current") $(said "$AGENT")" $'branches/edit-1 one|two|three|four'
	claude_say s1 m3 m2 user later
	main_has_grown() { [ "$(said "$AGENT/branches/main")" = "one|two|later" ]; }
	eventually main_has_grown
	rm -r .claude
	sesfs unmount
	rm -r .cache
	mount_sesfs
	equal "$(said "$AGENT")" "one|two|three|four"
}

@test "a refused write fails even in the shell's own echo, changes nothing, and keeps the text" {
	local lines
	lines=$(journal_lines "$S")
	put() { echo "$1" >>"$2"; }
	fails put '{"role":"user","content":"secret words"' "$S/messages.jsonl"
	fails put '{"role":"robot","content":"x"}' "$S/messages.jsonl"
	fails put $'fine\n## robot [3 0123456789ab]' "$S/transcript.md"
	fails put $'caf\xe9' "$S/append/user"
	fails eval "echo 99 >'$S/current/tip'"
	fails put x "$S/slices/1.md"
	equal "$(journal_lines "$S")" "$lines"
	contains "$(cat "$MNT/errors.log")" "messages.jsonl: line 1: bad JSON: it is cut short; your text is kept in"
	contains "$(cat "$MNT/errors.log")" "transcript.md: line 2: the role must be"
	fails grep -q secret "$MNT/errors.log"
	grep -q "secret words" "$(grep -m1 -o "$STORE/refused/.*" "$MNT/errors.log")"
}

@test "2,000 appends are each there at the next read" {
	python3 - "$S" <<'PYTHON'
import json, os, sys
os.chdir(sys.argv[1])
for n in range(2000):
    with open("transcript.md", "a") as f:
        f.write(f"round {n}\n")
    with open("messages.jsonl", "rb") as f:
        f.seek(-40, os.SEEK_END)
        assert f.read().endswith(b'"round %d"}\n' % n), n
assert [json.loads(line)["n"] for line in open("messages.jsonl")] == list(range(1, 2003))
PYTHON
	for n in $(seq 50); do
		echo "shell $n" >>"$S/transcript.md"
		contains "$(tail -n 1 "$S/messages.jsonl")" "\"shell $n\""
	done
}

@test "eight writers, a reader, a second mount and the command lose and mix nothing" {
	mount_sesfs other
	write() {
		local n
		for n in $(seq 40); do
			case $1 in
			[1-4]) echo "{\"role\":\"user\",\"content\":\"w$1 $n\"}" >>"$S/messages.jsonl" ;;
			5) echo "w$1 $n" >>"$S/transcript.md" ;;
			6) printf "w%s %s" "$1" "$n" >"$S/append/user" ;;
			7) echo "w$1 $n" >>other/all/s/transcript.md ;;
			8) sesfs append s "w$1 $n" ;;
			9) gojq -e -s 'map(.n) == [range(1; length + 1)]' "$S/messages.jsonl" >/dev/null ;;
			esac || return
		done
	}
	local writers=() writer
	for writer in $(seq 9); do
		write "$writer" 3>&- &
		writers+=($!)
	done
	for writer in "${writers[@]}"; do wait "$writer"; done
	for writer in $(seq 8); do
		equal "$(jq -r .content "$S/messages.jsonl" | sed -n "s/^w$writer //p" | paste -sd' ')" "$(seq -s' ' 40)"
	done
	cmp "$S/transcript.md" other/all/s/transcript.md
}

@test "what another process does shows at once, and a name that it takes away goes" {
	mount_sesfs other
	equal "$(names other/all/s/branches) $(names other/all | wc -w)" "main 2"
	mkdir "$S/branches/b" "$MNT/all/fresh"
	equal "$(names other/all/s/branches)" "b main"
	contains "$(names other/all)" fresh
	mv "$S" "$MNT/all/renamed"
	eventually is_absent other/all/s
	equal "$(said other/all/renamed)" "one|two"
}

@test "naming, titles, tags and hiding" {
	mv "$(realpath "$AGENT")" "$MNT/all/login"
	equal "$(readlink "$AGENT")" ../all/login
	jq '.title = "T" | .tags = ["a b", "x/y"] | .pinned = true | .cwd = "/srv/else" | .messages = 99' "$S/meta.json" >edited
	cp edited "$S/meta.json"
	equal "$(jq -c '[.name, .title, .pinned, .messages]' "$S/meta.json")" '["s","T",true,2]'
	equal "$(names "$MNT/by-tag") / $(names "$MNT/by-tag/a b") / $(names "$MNT/by-project/else")" "a b x_y / s / s"
	sed -i 's/"hidden": false/"hidden": true/' "$S/meta.json"
	equal "$(readlink "$MNT/latest") $(names "$MNT/recent") $(sesfs list | wc -l)" "all/login 1 1"
	fails cp /dev/stdin "$S/meta.json" <<<'{"pinned": "yes"}'
	contains "$(cat "$MNT/errors.log")" '"pinned" must be true or false'
}

@test "the trash takes a session whole by every route, and gives it back" {
	mkdir "$S/branches/b"
	echo remember >"$S/current/note"
	cp -rL "$S" before
	into_trash() { mv "$1" "$MNT/.trash/"; }
	for remove in "rm -r" rmdir into_trash; do
		$remove "$S"
		is_absent "$S"
		fails tee -a "$MNT/.trash/s/transcript.md" <<<three
		fails rmdir "$MNT/.trash/s"
		mv "$MNT/.trash/s" "$MNT/all/"
		diff -r -x log.txt before "$S"
	done
	never_prints trash ls -A "$MNT"
}

@test "rm -rf of the whole mount loses nothing and touches no agent's file" {
	cp -r .claude original
	fails rm -rf "$MNT" 2>/dev/null
	diff -r original .claude
	prints_nothing names "$MNT/all"
	mv "$MNT"/.trash/* "$MNT/all/"
	eventually test -e "$AGENT" -a -e "$MNT/README.md"
	equal "$(said "$S") $(said "$AGENT")" "one|two one|two"
}

@test "any other name is an ordinary file, which lasts and enters no journal" {
	local lines
	lines=$(journal_lines "$S")
	echo mine >"$S/notes.txt"
	echo more >>"$S/notes.txt"
	ln -s nowhere "$S/messages/.#lock"
	mv "$S/notes.txt" "$S/current/kept.txt"
	chmod 640 "$S/current/kept.txt"
	sesfs unmount
	mount_sesfs
	equal "$(stat -c %a "$S/current/kept.txt") $(cat "$S/current/kept.txt")" $'640 mine\nmore'
	equal "$(readlink "$S/messages/.#lock") $(journal_lines "$S")" "nowhere $lines"
	rm "$S/current/kept.txt"
	is_absent "$S/current/kept.txt"
	fails touch "$MNT/all/stray"
}

@test "a generated name steps aside and comes back, but one message cannot be unlinked" {
	steps_aside() { rm "$1" && is_absent "$1"; }
	eventually steps_aside "$S/transcript.md" # on a busy machine it may be back before the look
	eventually test -e "$S/transcript.md"
	contains "$(names "$S")" transcript.md
	fails rm "$S/messages/00001-user.md"
	equal "$(said "$S")" "one|two"
}

@test "JSON as jq prints it can be appended, however the writes cut it" {
	mkdir "$MNT/all/long"
	jq -n 'range(300) | {role: "user", content: "message \(.)"}' | dd bs=100 status=none >>"$MNT/all/long/messages.jsonl"
	jq -n '[range(3000) | {role: "assistant", content: "reply \(.)"}]' | cat >>"$MNT/all/long/messages.jsonl"
	equal "$(jq -r .content "$MNT/all/long/messages.jsonl" | sed -n '1p;300p;301p;$p;$=' | paste -sd '|')" \
		"message 0|message 299|reply 0|reply 2999|3300"
}

@test "rm -r takes a session's other files into the trash, and the name there is the latest's" {
	new_session f old
	rm -r "$MNT/all/f"
	new_session f new
	echo precious >"$MNT/all/f/notes.txt"
	rm -r "$MNT/all/f"
	mv "$MNT/.trash/f" "$MNT/all/"
	equal "$(said "$MNT/all/f") $(cat "$MNT/all/f/notes.txt")" "new precious"
	rm "$MNT/all/f/notes.txt"
	prints_nothing find "$STORE/scratch" -name notes.txt
}
