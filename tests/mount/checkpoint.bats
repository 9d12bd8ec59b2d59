#!/usr/bin/env bats
# Checkpoints of the working directory: files/, and restoring.

load common
load checkpoints

# A session of four messages, $S, whose working directory is ~/project.
start() {
	mkdir project
	mount_sesfs
	(cd project && new_session talk one two three four)
	S=$MNT/all/talk
}

listing() {
	(cd "$1" && find . -name .git -prune -o ! -type d -printf '%P\n' | LC_ALL=C sort)
}

@test "files/ shows the nearest checkpoint, as it was" {
	start
	put src/a.c first
	put src.c
	put "odd name"$'\n\xff'
	put run.sh
	chmod +x project/run.sh
	ln -s src/a.c project/link
	head -c 300000 /dev/urandom >project/noise
	: >project/empty
	is_absent "$S/current/files"
	sesfs checkpoint "$S/@2"
	diff -r --no-dereference project "$S/@3/files"
	[ -x "$S/@2/files/run.sh" ]
	[ ! -x "$S/@2/files/src.c" ]
	is_absent "$S/@1/files"

	put src/a.c later
	sesfs checkpoint talk
	equal "$(cat "$S/@3/files/link" "$S/files/link" | paste -sd' ')" "first later"
	equal "$(diff -rq "$S/@2/files" "$S/@4/files" | wc -l)" 2
	fails cp project/src.c "$S/files/src/a.c"
	fails rm -f "$S/files/src.c"
	fails touch "$S/files/new"
	fails grep -r later "$S"

	sed -i s/three/edited/ "$S/transcript.md"
	equal "$(cat "$S/current/files/src/a.c")" later
	run -0 git -C "$STORE/checkpoints.git" fsck --strict
	fails grep -v -e '^notice' -e '^$' <<<"$output"
	equal "$(git -C "$STORE/checkpoints.git" cat-file --batch-all-objects --batch-check | grep -c ' 300000$')" 1
	[ "$(du -sbk --apparent-size "$STORE/checkpoints.git/objects/pack" | cut -f1)" -lt 400 ]
}

@test "a checkpoint takes what git would, and leaves the project's repository alone" {
	start
	git init -q project
	printf '\xef\xbb\xbf*.log\r\n/build/\r\ndoc/**/*.tmp\r\n\\#x\r\nspace\\ \r\ncache/*\r\n!cache/keep\r\n[Tt]humbs.db  ' >project/.gitignore
	put sub/.gitignore $'!kept.log\n/local\n**/deep/x'
	echo private >project/.git/info/exclude
	put ../.config/git/ignore '*.swp'
	local name
	for name in a.log sub/kept.log sub/b.log build/out build/tracked sub/build/x doc/a.tmp doc/a/b/c.tmp \
		a.tmp '#x' 'space ' space cache/keep cache/drop Thumbs.db local sub/local sub/s/local \
		sub/deep/x sub/a/deep/deep/x sub/deep/y private .a.swp; do
		put "$name"
	done
	git -C project add -f build/tracked
	cp -a project/.git before.git
	sesfs checkpoint talk
	diff -r before.git project/.git
	equal "$(listing "$S/files/")" "$(git -C project ls-files -co --exclude-standard | LC_ALL=C sort)"

	echo "{\"cwd\": \"$HOME/project/sub\"}" >"$S/meta.json"
	sesfs checkpoint talk
	equal "$(listing "$S/files/")" "$(git -C project/sub ls-files -co --exclude-standard | LC_ALL=C sort)"
}

@test "a checkpoint of the home directory leaves out the store, the mount and pipes, and says so" {
	mount_sesfs
	new_session talk one
	mkfifo pipe
	echo text >notes
	run -0 timeout 60 sesfs checkpoint talk
	contains "$output" "left out sessions: another filesystem"
	contains "$output" "left out .local/share/sesfs:"
	contains "$output" "left out pipe:"
	equal "$(listing "$MNT/all/talk/files/")" notes
}

@test "restore lists, asks, and can be undone" {
	start
	put .gitignore '*.o'
	put changed old
	put removed/file
	put swap
	put other/inside
	put script
	chmod +x project/script
	sesfs checkpoint talk
	cp -a project earlier

	put changed new
	chmod 600 project/changed project/script
	rm -r project/{removed,swap,other}
	put added/deep/file
	put swap/inside
	mkdir project/swap/hollow
	put other
	put built.o
	cp -a project now
	run -1 sesfs restore talk </dev/null
	contains "$output" "remove  added/deep/file"
	contains "$output" "change  changed"
	contains "$output" "add     removed/file"
	contains "$output" "--yes"
	fails sesfs restore talk <<<n
	diff -r now project

	run -0 sesfs restore talk <<<y
	equal "$(diff -r earlier project)" "Only in project: built.o"
	equal "$(stat -c %a project/changed project/script | paste -sd' ')" "600 700"
	diff -r earlier "$S/files/"
	contains "$(cat "$S/log.txt")" "${output##* }"
	sesfs restore talk --yes --checkpoint "${output##* }"
	diff -r now project
	equal "$(stat -c %a project/changed project/script | paste -sd' ')" "600 600"
}

@test "restore saves the present, files that have become ignored included" {
	start
	put settings old
	sesfs checkpoint "$S/@1"
	put settings precious
	put .gitignore settings
	run -0 sesfs restore "$S/@1" --yes
	equal "$(cat project/settings)" old
	sesfs restore talk --yes --checkpoint "${output##* }"
	equal "$(cat project/settings)" precious
	rm -r project
	sesfs restore "$S/@1" --yes
	equal "$(cat project/settings)" old
}

@test "a restore that is repeated changes nothing" {
	start
	put file old
	sesfs checkpoint "$S/@1"
	put file new
	sesfs restore talk --yes
	run -0 sesfs restore talk --yes
	contains "$output" "is already as"
	equal "$(cat project/file "$S/files/file" | paste -sd' ')" "old old"
}

@test "going back neither saves nor removes what was ignored there" {
	start
	put sub/file
	sesfs checkpoint "$S/@1"
	put .gitignore $'.env\nbuild/'
	put sub/.gitignore /key
	put .env secret
	put build/out secret
	put sub/key secret
	cp -a project before
	run -0 sesfs restore "$S/@1" --yes
	is_absent project/.gitignore
	put key
	sesfs restore talk --yes --checkpoint "${output##* }"
	diff -r before project
	never_prints secret git -C "$STORE/checkpoints.git" cat-file --batch-all-objects --batch
}

@test "restore writes nothing through a symlink or a hard link" {
	start
	put dir/file inside
	put file inside
	put hard inside
	sesfs checkpoint talk
	mkdir outside
	echo outside | tee outside/{file,hard}
	cp -a outside untouched
	rm -r project/*
	ln -s ../outside project/dir
	ln -s ../outside/file project/file
	ln outside/hard project/hard
	sesfs restore talk --yes
	diff -r untouched outside
	diff -r --no-dereference project "$S/files/"
}

@test "restore changes nothing if it would have to destroy what it cannot save" {
	start
	put .gitignore '*.o'
	put name
	put other old
	sesfs checkpoint talk
	rm project/name
	put name/precious.o
	put other new
	run -1 sesfs restore talk --yes
	contains "$output" "name/precious.o is in the way"
	equal "$(cat project/other)" new
}

@test "restore stops if the directory changes while it asks" {
	start
	put file old
	sesfs checkpoint talk
	put file new
	# shellcheck disable=SC2094 # the answer waits for the list
	fails sesfs restore talk >listed 2>errors < <(
		eventually test -s listed
		put unlisted
		echo y
	)
	contains "$(cat errors)" "has changed since it was listed"
	equal "$(cat project/file project/unlisted | paste -sd' ')" "new text"
}

@test "restore refuses a checkpoint whose names lead elsewhere" {
	start
	put file
	sesfs checkpoint talk
	local id name blob inner commit
	id=$(jq -r .id "$S/meta.json")
	export GIT_DIR=$STORE/checkpoints.git
	blob=$(echo planted | git hash-object -w --stdin)
	inner=$(printf '100644 blob %s\tplanted\n' "$blob" | git mktree)
	for name in .. .git .GIT; do
		commit=$(git -c user.name=x -c user.email=x@example.com commit-tree -m x \
			"$(printf '040000 tree %s\t%s\n' "$inner" "$name" | git mktree)")
		git update-ref "refs/checkpoints/$id/$commit" "$commit"
		run -1 sesfs restore talk --yes --checkpoint "$commit"
		contains "$output" "which sesfs never saves"
	done
	prints_nothing find . -xdev -name planted
	[ -e project/file ]
}

@test "checkpoints outlast the cache and the history, and what is missing is named" {
	claude_session s1 one two
	run -1 sesfs checkpoint s1
	contains "$output" "/srv/demo, is not there"
	run -1 sesfs restore s1 --yes
	contains "$output" "no checkpoint at or before"
	put file
	mount_sesfs
	echo "{\"cwd\": \"$HOME/project\"}" >"$MNT/by-id/s1/meta.json"
	sesfs unmount
	sesfs checkpoint s1
	rm -r .cache
	sesfs history --rebuild
	equal "$(sesfs cat s1/files/file)" text
	rm -rf "$STORE/checkpoints.git"
	fails sesfs ls s1/files
	run -1 sesfs restore s1 --yes
	contains "$output" "has not been synced"
}

@test "a restore and its way back return random directories byte for byte" {
	TMPDIR=$BATS_TEST_TMPDIR python3 "$BATS_TEST_DIRNAME/restore_model.py" 1 24
}

@test "going back removes what the restore wrote, even if it is ignored there" {
	session_in talk "$HOME/project"
	put out/a.log
	put b.log
	sesfs checkpoint talk
	rm -r project/*
	put out
	put .gitignore '*.log'
	cp -a project before
	run -0 sesfs restore talk --yes
	go_back
	diff -r before project
}

@test "the way back is a whole command, whatever the store, the source and the id" {
	local id dir
	put file old
	for id in last -x all; do
		session_in "$id" "$HOME/project"
	done
	mv .claude elsewhere
	for id in "last:a store" "-x:it's"$'\n\xff' all:plain; do
		dir=${id#*:} id=${id%%:*}
		put file old
		sesfs checkpoint "by-id/$id" --store "$dir" --source claude-code=elsewhere
		put file new
		run -0 sesfs restore "by-id/$id" --store "$dir" --source claude-code=elsewhere --yes
		equal "$(cat project/file)" old
		(cd / && go_back)
		equal "$(cat project/file)" new
	done
}

@test "a path too long to restore is left out, so the way back stays open" {
	session_in talk "$HOME/project"
	put file old
	sesfs checkpoint talk
	put file new
	(
		cd project
		for _ in $(seq 17); do
			mkdir "$(printf %0250d 0)"
			cd -P "$(printf %0250d 0)"
		done
		echo deep >file
	)
	run -0 sesfs restore talk --yes
	go_back
	equal "$(cat project/file) $(find project -name file | wc -l)" "new 2"
}

@test "a restore leaves alone what its checkpoint had to leave out" {
	session_in talk "$HOME/project"
	put file
	truncate -s 257M project/large
	sesfs checkpoint talk
	put large "small enough"
	run -0 sesfs restore talk --yes
	contains "$output" "is already as"
}

@test "a replaced file keeps its owner" {
	[ "$EUID" -eq 0 ] || skip "only root can give a file away"
	session_in talk "$HOME/project"
	put file old
	sesfs checkpoint talk
	put file new
	chown 1234:1234 project/file
	sesfs restore talk --yes
	equal "$(stat -c %u:%g project/file) $(cat project/file)" "1234:1234 old"
}

@test "a way back whose notes lead elsewhere is refused" {
	session_in talk "$HOME/project"
	put file
	run -1 sesfs restore talk --yes --checkpoint "$(plant_checkpoint talk project $'Kind: way back\nDirectory: 0777 ..%2fplanted')"
	contains "$output" '"../planted", which sesfs never saves'
}
