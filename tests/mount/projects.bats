#!/usr/bin/env bats
# Agents that have a file in each project, agents that are absent, and what a mount spends on both.

load common
load checkpoints

HISTORY=.aider.chat.history.md
DECOY="DECOY-MUST-NEVER-BE-SHOWN"

# aider_run DIR SECOND PROMPT
aider_run() {
	mkdir -p "$1"
	printf '\n# aider chat started at 2026-03-04 05:06:%s\n\n> aider --api-key x=%s  \n\n#### %s  \n' \
		"$2" "$DECOY" "$3" >>"$1/$HISTORY"
}

# cline_task DIR PROMPT
cline_task() {
	mkdir -p "$1/tasks/$2"
	printf '[{"role":"user","content":"<task>%s</task>"}]' "$2" >"$1/tasks/$2/next.tmp"
	mv "$1/tasks/$2/next.tmp" "$1/tasks/$2/api_conversation_history.json"
}

# all_say AGENT TEXT: what its sessions say, in the order of their names.
all_say() {
	local session all=()
	for session in "$MNT/by-agent/$1"/*/; do
		[ ! -d "$session" ] || all+=("$(said "$session")")
	done
	equal "${all[*]}" "$2"
}

settles() {
	local _
	for _ in {1..10}; do
		if sleeps_for 5.5 "$1"; then return; fi
	done
	false
}

@test "a history is found at the top of a known repository and in the home, and is followed" {
	mkdir -p project/.git project/sub
	session_in talk "$HOME/project/sub"
	aider_run unknown 01 unseen
	mount_sesfs
	aider_run project 01 alpha
	eventually all_say aider alpha
	printf '\nreply\n\n' >>project/$HISTORY
	eventually all_say aider 'alpha|reply'
	aider_run project 02 beta
	aider_run . 03 gamma
	eventually all_say aider 'alpha|reply beta gamma'

	aider_run checkout 04 delta
	mv checkout/$HISTORY project/
	eventually all_say aider 'delta gamma'
	printf '\nmore\n\n' >>project/$HISTORY
	eventually all_say aider 'delta|more gamma'
	rm project/$HISTORY
	eventually all_say aider gamma
}

@test "a named directory is a project or a folder of them, and is looked into no further" {
	aider_run src 01 alpha
	aider_run src/one 02 beta
	aider_run src/one/deep 03 unseen
	mount_sesfs --no-discover --source aider=src
	all_say aider 'alpha beta'
	aider_run src/two 04 gamma
	eventually all_say aider 'alpha beta gamma'
}

@test "a checkpoint of a project leaves out the history alone, and a restore does not rewind it" {
	put src/a.c old
	session_in talk "$HOME/project"
	aider_run project 01 alpha
	aider_run . 02 beta
	equal "$(saved talk)" src/a.c
	put src/a.c new
	aider_run project 03 gamma
	sesfs restore talk --yes
	equal "$(cat project/src/a.c)" old
	grep -q gamma project/$HISTORY
}

@test "kept sessions outlive their files, and no key is in any view, cache or store" {
	aider_run . 01 alpha
	cline_task .cline/data beta
	mkdir .cline/data/settings
	echo "\"$DECOY\"" | tee .cline/data/{secrets,globalState,settings/providers}.json
	sesfs keep --all
	never_prints "$DECOY" sesfs search DECOY
	rm -r $HISTORY .cline
	mount_sesfs
	all_say aider alpha
	all_say cline beta
	fails timeout 60 grep -rq "$DECOY" "$MNT/all" "$STORE" .cache
	find "$STORE" -name '*.zst' -exec zstd -dc {} + >unpacked
	grep -q beta unpacked
	fails grep -q "$DECOY" unpacked
}

@test "an editor's extension is found when it is installed" {
	storage=.config/Code/User/globalStorage
	mount_sesfs
	cline_task $storage/saoudrizwan.claude-dev alpha
	cline_task $storage/rooveterinaryinc.roo-cline beta
	cline_task $storage/kilocode.kilo-code gamma
	eventually all_say cline alpha
	eventually all_say roo-code beta
	eventually all_say kilo-code gamma
}

@test "a task's files are followed as they are replaced, without a scan of the other tasks" {
	root=.vscode-mock/global-storage
	task=$root/tasks/alpha
	cline_task $root alpha
	cline_task $root other
	mount_sesfs
	eventually all_say roo-code 'alpha other'

	# A write through a link in another directory raises no event there, so only a scan finds it.
	ln $root/tasks/other/api_conversation_history.json other-name
	echo '[{"role":"user","content":"<task>scanned</task>"}]' >other-name
	mkdir $task/history_item.json.lock
	echo '{"workspace":"/srv/new"}' >$task/.item.tmp
	mv $task/.item.tmp $task/history_item.json
	rmdir $task/history_item.json.lock
	eventually grep -q /srv/new "$MNT/by-id/alpha/meta.json"
	equal "$(said "$MNT/by-id/other")" other

	rm $task/api_conversation_history.json
	eventually all_say roo-code scanned
}

@test "work in a project, an editor or the home does not wake a mount, and a new name only once" {
	files=(project/{a.c,src/b.c} notes .config/Code/User/globalStorage/state.vscdb .local/share/x)
	mkdir -p project/src .config/Code/User/globalStorage .local/share
	touch "${files[@]}"
	session_in talk "$HOME/project"
	aider_run project 01 alpha
	mount_sesfs
	pid=$(daemon_pid)
	settles "$pid"
	before=$(total_of ctxt_switches "/proc/$pid"/task/*/status)
	echo more | tee -a "${files[@]}"
	mkdir project/src/new
	rm project/a.c
	sleep 0.5
	equal "$(total_of ctxt_switches "/proc/$pid"/task/*/status)" "$before"

	touch project/new.c new
	eventually sleeps_for 0.5 "$pid"
	sleeps_for 5.5 "$pid"
}
