#!/usr/bin/env bats
# Checkpoints and restores keep away from sync remotes.

load common
load checkpoints

# The session talk works in ~/project, which holds a remote with the session doomed in it.
start() {
	put notes old
	session_in talk "$HOME/project"
	claude_session doomed "a secret"
	sesfs keep --all
	mkdir project/used.git
	sesfs sync project/used.git --yes
}

# Remotes that the store has never used, with the ref loose and packed.
copy_remote() {
	mkdir project/deep
	cp -a project/used.git project/loose
	cp -a project/used.git project/deep/packed
	git -C project/deep/packed pack-refs --all
	is_absent project/deep/packed/refs/sesfs/store
}

@test "a restore does not bring purged text back to a remote" {
	start
	sesfs checkpoint talk
	sesfs purge doomed --yes
	sesfs sync
	git -C project/used.git gc -q --prune=now
	cp -a project/used.git purged.git
	put notes new
	sesfs restore talk --yes
	equal "$(cat project/notes)" old
	diff -r purged.git project/used.git
	equal "$(git -C "$STORE/checkpoints.git" ls-tree -r --name-only "$(sesfs checkpoint talk)")" notes
}

@test "no remote is saved or removed, whoever uses it, but another bare repository is" {
	start
	sesfs checkpoint talk
	copy_remote
	ln -s used.git project/link
	sesfs sync project/link --yes
	run -0 sesfs restore talk --yes
	contains "$output" "is already as"

	git init -q --bare --template= project/code.git
	equal "$(saved talk 2>said)" "code.git/HEAD code.git/config notes"
	contains "$(cat said)" "left out deep/packed: it holds a sync remote"
	contains "$(cat said)" "left out link: it leads to a sync remote"
}

@test "a working directory in a remote is refused, until the remote is gone" {
	local dir
	start
	copy_remote
	for dir in used.git loose deep/packed/objects; do
		session_in "in-${dir##*/}" "$HOME/project/$dir"
		run -1 sesfs checkpoint "in-${dir##*/}"
		contains "$output" "$dir is neither saved nor restored: it holds a sync remote"
	done
	rm -rf project/used.git
	put used.git/main.c
	equal "$(saved in-used.git)" main.c
}

@test "an earlier checkpoint's remotes are not rewound or made afresh, and purge names it" {
	local commit
	start
	copy_remote
	git init -q --bare project/later.git
	commit=$(plant_checkpoint talk project)
	run -0 sesfs purge doomed --yes
	contains "$output" "${commit:0:12} of session talk holds deep/packed"

	sesfs sync
	git -C project/used.git push -q ../later.git refs/sesfs/store
	rm -rf project/loose project/deep
	cp -a project expected
	put notes new
	run -0 sesfs restore talk --yes --checkpoint "$commit"
	contains "$output" "leaving deep/packed as it is: it holds a sync remote"
	diff -r expected project
	go_back
	diff -r -x notes expected project
}
