#!/usr/bin/env bats
# A checkpoint saves what git would, in any kind of repository, or says why it cannot.

load common
load checkpoints

TAKEN=".gitignore in/tracked.log new"

# repository DIR [OPTION...]: only its index and its info/exclude tell that $TAKEN is to be saved.
repository() {
	git init -q "$@" || return
	mkdir "$1/in"
	echo '*.log' >"$1/.gitignore"
	echo text >"$1/in/tracked.log"
	git -C "$1" add -f .
	git_as_user -C "$1" commit -qm first
	echo .env >"$1/.git/info/exclude"
	touch "$1"/{.env,other.log,new}
}

setup() {
	scratch_home
	session_in talk "$HOME/project"
}

@test "a SHA-256 repository" {
	repository project --object-format=sha256
	equal "$(saved talk)" "$TAKEN"
}

@test "a reftable repository is saved, or refused if the user's git cannot read it" {
	if repository project --ref-format=reftable 2>/dev/null; then
		equal "$(saved talk)" "$TAKEN"
		return
	fi
	repository project
	git -C project config core.repositoryFormatVersion 1
	git -C project config extensions.refStorage reftable
	run -1 sesfs checkpoint talk
	contains "$output" "git cannot read the repository at $HOME/project"
	contains "$output" refstorage
}

@test "a split index, a sparse index and a linked worktree, none of which is written to" {
	repository main
	git -C main worktree add -q ../project
	touch project/{.env,new}
	git -C project update-index --split-index
	equal "$(saved talk)" "$TAKEN"

	git -C project update-index --no-split-index
	put away/file
	git -C project add away
	git_as_user -C project commit -qm second
	git -C project sparse-checkout set --cone --sparse-index in
	contains "$(git -C project ls-files --sparse)" $'away/\n'
	cp -a main/.git before
	equal "$(saved talk)" "$TAKEN"
	diff -r before main/.git
}

@test "another owner's repository is refused until the user's git trusts it" {
	[ "$EUID" -eq 0 ] || skip "only root can give a repository away"
	repository project
	chown -R 1234 project
	run -1 sesfs checkpoint talk
	contains "$output" safe.directory
	git config --global safe.directory "$HOME/project"
	equal "$(saved talk)" "$TAKEN"
}

@test "a damaged index or a missing git stops a checkpoint and a restore, but not a way back" {
	local restored
	repository project
	sesfs checkpoint talk
	put new changed
	fails_saying "cannot run git" env PATH="$SESFS_BUILD" sesfs checkpoint talk
	restored=$(sesfs restore talk --yes 2>&1)
	echo damaged >project/.git/index
	for command in checkpoint "restore --yes"; do
		# shellcheck disable=SC2086 # a command and its option
		run -1 sesfs $command talk
		contains "$output" "git cannot read the repository"
	done
	put .env "a secret"
	output=$restored go_back
	equal "$(cat project/new project/.env | paste -sd' ')" "changed a secret"
	never_prints secret git -C "$STORE/checkpoints.git" cat-file --batch-all-objects --batch
}

@test "submodules and nested repositories go by their own rules" {
	repository library
	git init -q project
	git_as_user -C project submodule -q add "$HOME/library" vendor/sub
	put .gitignore $'vendor/\nnew\nignored'
	put vendor/loose
	put vendor/sub/new
	put vendor/sub/other.log
	repository project/nested --object-format=sha256
	repository project/ignored
	mkdir -p project/plain/.git
	put plain/new
	put plain/file
	put broken/.git "gitdir: /nowhere"
	put broken/file
	equal "$(saved talk 2>said)" ".gitignore .gitmodules nested/${TAKEN// / nested/} plain/file vendor/sub/${TAKEN// / vendor/sub/}"
	contains "$(cat said)" "left out broken: git cannot read the repository"

	cp -a project before
	put vendor/sub/in/tracked.log changed
	put nested/in/new
	sesfs restore talk --yes
	diff -r before project
}

@test "restoring an earlier checkpoint does not remove the tracked files that it missed" {
	local commit
	put .gitignore build/
	put lib/main.c
	put lib/build/rules
	put build/tracked
	commit=$(plant_checkpoint talk project)
	git init -q project
	git -C project add -f build/tracked
	git init -q project/lib
	git -C project/lib add .
	put lib/later.c
	run -0 sesfs restore talk --yes --checkpoint "$commit"
	equal "$(grep -v '^sesfs:' <<<"$output")" "remove  lib/later.c"
}

@test "the variables of a git hook do not lead a checkpoint to another repository" {
	repository project
	git init -q other
	equal "$(GIT_INDEX_FILE=$HOME/other/.git/index GIT_WORK_TREE=$HOME/other saved talk)" "$TAKEN"
}

@test "no setting of a repository makes a checkpoint or a restore run a program" {
	local key tree
	printf '#!/bin/sh\ntouch "%s/ran"\nexit 1\n' "$HOME" >program
	chmod +x program
	mkdir hooks
	ln -s ../program hooks/post-index-change
	repository project
	repository project/nested
	put away/file
	git -C project add away
	git_as_user -C project commit -qm second
	git -C project sparse-checkout set --cone --sparse-index in
	tree=$(git -C project rev-parse HEAD:away)
	for dir in project project/nested; do
		for key in core.{fsmonitor,pager,sshCommand,askPass,alternateRefsCommand} pager.{ls-files,config,rev-parse} \
			filter.any.{clean,smudge,process} diff.external remote.origin.uploadPack; do
			git -C "$dir" config "$key" "$HOME/program"
		done
		git -C "$dir" config core.hooksPath "$HOME/hooks"
		echo '* filter=any' >"$dir/.git/info/attributes"
	done
	equal "$(saved talk)" "${TAKEN% *} nested/${TAKEN// / nested/} new"
	put new changed
	sesfs restore talk --yes
	is_absent ran

	# A partial clone that lacks a tree of its sparse index would fetch it.
	git -C project config remote.origin.url "$HOME/project/nested"
	git -C project config remote.origin.promisor true
	git -C project config protocol.file.allow always
	rm -f "project/.git/objects/${tree:0:2}/${tree:2}"
	run -0 sesfs checkpoint talk
	is_absent ran

	git -C project ls-files
	[ -e ran ]
}

@test "in an ignored working directory, the outer rules still apply, and the user is told" {
	local name
	git init -q project
	put .gitignore $'work/\n.env\n**/keys/*'
	put work/.gitignore between
	put .git/info/exclude private
	put ../.config/git/ignore '*.swp'
	for name in main.c .env between private a.swp keys/id work/out; do
		put "work/sub/$name"
	done
	session_in inside "$HOME/project/work/sub"
	equal "$(saved inside 2>said)" main.c
	contains "$(cat said)" "the repository at $HOME/project ignores work/sub/"
	fails grep except said

	put work/sub/.env later
	put work/sub/new.c
	run -0 sesfs restore inside --yes
	contains "$output" "ignores work/sub/"
	equal "$(cat project/work/sub/.env)" later
	is_absent project/work/sub/new.c
}

@test "under a repository that ignores everything, only that rule is set aside" {
	local rule
	git init -q .
	put ../.config/git/ignore .env
	put plain/main.c
	put plain/src/a.c
	put plain/.env
	session_in inside "$HOME/project/plain"
	for rule in '*' 'project/**'; do
		printf '%s\n' "$rule" '!.bashrc' >.gitignore
		equal "$(saved inside 2>said)" "main.c src/a.c"
		contains "$(cat said)" "except \"$rule\""
	done
}
