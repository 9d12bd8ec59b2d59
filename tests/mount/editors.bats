#!/usr/bin/env bats
# Real programs saving real files. Each saver takes a file, then pairs of an old and a new word,
# and saves after each pair: from one buffer, if it has such a thing.

load common

setup() {
	scratch_home
	claude_session s1 "alpha one" "bravo two" "charlie three"
	mount_sesfs
	new_session own "alpha one" "bravo two" "charlie three"
}

teardown() {
	tmux -S "$HOME/tmux.socket" kill-server 2>/dev/null || true
	clean_up
}

vi_saves() {
	local program=$1 file=$2
	shift 2
	{
		echo "set nocompatible writebackup backupskip= nomore"
		echo "autocmd FileChangedShell * call writefile([v:fcs_reason], '$HOME/warned')"
		echo "edit $file"
		while [ $# -gt 0 ]; do
			printf '%s\n' "%s/$1/$2/" write checktime
			shift 2
		done
		echo quit
	} >script.vim
	timeout 60 "$program" -u NONE -i NONE -es -S script.vim </dev/null
	is_absent warned
}

by_vim() { vi_saves vim "$@"; }
by_neovim() { vi_saves nvim "$@"; }

by_emacs() {
	local steps="" file=$1
	shift
	while [ $# -gt 0 ]; do
		steps+="(goto-char 1) (search-forward \"${1//\"/\\\"}\") (replace-match \"${2//\"/\\\"}\" t)
			(save-buffer) (unless (verify-visited-file-modtime) (kill-emacs 3))"
		shift 2
	done
	timeout 60 emacs -Q --batch --eval "(progn (setq make-backup-files t backup-enable-predicate 'identity
		write-region-inhibit-fsync nil) (find-file \"$file\") $steps)" </dev/null
}

screen() { tmux -S "$HOME/tmux.socket" "$@" 3>&-; }
screen_shows() { screen capture-pane -p | grep -q "$1"; }

by_nano() {
	screen new-session -d -x 200 "timeout --foreground 60 nano --ignorercfiles --locking '$1'"
	shift
	eventually screen_shows 'Read [0-9]* line'
	while [ $# -gt 0 ]; do
		screen send-keys "C-\\" "$1" Enter "$2" Enter a
		eventually screen_shows 'Replaced 1'
		screen send-keys C-s
		eventually screen_shows 'Wrote [0-9]* line'
		shift 2
	done
	screen send-keys C-x
	eventually fails screen has-session
}

# each_pair FUNCTION FILE OLD NEW...: calls it with the file and a copy, elsewhere, of what it should become.
each_pair() {
	local put=$1 file=$2
	shift 2
	while [ $# -gt 0 ]; do
		sed "s/$1/$2/" "$file" >"$HOME/wanted"
		"$put" "$file" "$HOME/wanted" "s/$1/$2/"
		shift 2
	done
}

put_sed() { sed -i "$3" "$1"; }
put_perl() { perl -i -pe "$3" "$1"; }
put_shell() { cat "$2" >"$1"; }
put_cp() { cp "$2" "$1"; }
put_mv() { mv "$2" "$1"; }
put_install() { install -m 644 "$2" "$1"; }
put_rsync() { rsync -aI "$2" "$1"; }
put_rsync_in_place() { rsync -I --inplace --no-whole-file "$2" "$(realpath "$1")"; }
put_patch() {
	diff -u "$1" "$2" >change.diff || [ $? -eq 1 ]
	patch -s --follow-symlinks "$1" change.diff
}

# The system calls of editors that need a desktop.
put_as() {
	python3 - "$@" <<'PYTHON'
import os, sys
editor, path, wanted = sys.argv[1:4]
data = open(wanted, "rb").read()
def write(name, flags, truncate_to=None, truncate_after=False):
    fd = os.open(name, flags, 0o666)
    if truncate_to is not None:
        os.ftruncate(fd, truncate_to)
    assert os.write(fd, data) == len(data)
    if truncate_after:
        os.ftruncate(fd, len(data))
    os.fdatasync(fd)
    os.close(fd)
if editor == "vscode":
    write(path, os.O_RDWR, truncate_to=0)
elif editor == "vscode-atomic":
    write(path + ".vsctmp", os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
    os.rename(path + ".vsctmp", path)
elif editor == "jetbrains":
    open(path + "~", "xb").write(open(path, "rb").read())
    write(path, os.O_WRONLY | os.O_CREAT, truncate_after=True)
    os.unlink(path + "~")
elif editor == "jetbrains-safe-write":
    write(path + "___jb_tmp___", os.O_WRONLY | os.O_CREAT | os.O_EXCL)
    os.rename(path, path + "___jb_old___")
    os.rename(path + "___jb_tmp___", path)
    os.unlink(path + "___jb_old___")
saved = os.stat(path)
open(path, "rb").read()
again = os.stat(path)
assert (saved.st_mtime_ns, saved.st_size, saved.st_ino) == (again.st_mtime_ns, again.st_size, again.st_ino)
PYTHON
}
put_vscode() { put_as vscode "$@"; }
put_vscode_atomic() { put_as vscode-atomic "$@"; }
put_jetbrains() { put_as jetbrains "$@"; }
put_jetbrains_safe_write() { put_as jetbrains-safe-write "$@"; }

# saves_fork SESSION FILE SAVER...
saves_fork() {
	local session=$1 file=$1/$2 lines
	shift 2
	lines=$(journal_lines "$session")
	"$@" "$file" bravo bravo
	equal "$file $(journal_lines "$session")" "$file $lines"
	"$@" "$file" bravo delta two 2
	equal "$file $(names "$session/branches")" "$file edit-1 main"
	equal "$(said "$session/branches/main")" "alpha one|bravo two|charlie three"
	equal "$(said "$session")" "alpha one|delta 2|charlie three"
	grep -q "delta 2" "$file"
	rmdir "$session/branches/edit-1"
}

saves_dependably() {
	local session
	for session in "$MNT/all/own" "$MNT/by-id/s1"; do
		saves_fork "$session" transcript.md "$@"
		saves_fork "$session" messages.jsonl "$@"
		"$@" "$session/meta.json" '"pinned": false' '"pinned": true'
		equal "$(jq .pinned "$session/meta.json")" true
	done
	# One save only: it moves `current`, and some editors rightly notice that the path is another file.
	"$@" "$MNT/all/own/current/transcript.md" bravo delta || equal "$1 $?" "by_emacs 3"
	equal "$(names "$MNT/all/own/branches") $(said "$MNT/all/own")" "edit-1 main alpha one|delta two|charlie three"
	rmdir "$MNT/all/own/branches/edit-1"
	# These two unlink first, which one message refuses.
	[[ $* == *put_mv || $* == *put_install ]] || saves_fork "$MNT/all/own" messages/00002-assistant.md "$@"
	mkdir "$MNT/all/own/branches/b"
	echo "first note" >"$MNT/all/own/branches/b/note"
	"$@" "$MNT/all/own/branches/b/note" first second
	equal "$(cat "$MNT/all/own/branches/b/note")" "second note"
	"$@" "$MNT/all/own/branches/b/tip" "$(cat "$MNT/all/own/branches/b/tip")" 1
	equal "$(said "$MNT/all/own/branches/b")" "alpha one"
}

@test "vim" { saves_dependably by_vim; }
@test "neovim" { saves_dependably by_neovim; }
@test "emacs" { saves_dependably by_emacs; }
@test "nano" { saves_dependably by_nano; }
@test "sed -i" { saves_dependably each_pair put_sed; }
@test "perl -i" { saves_dependably each_pair put_perl; }
@test "the shell's >" { saves_dependably each_pair put_shell; }
@test "cp" { saves_dependably each_pair put_cp; }
@test "mv from another filesystem" { saves_dependably each_pair put_mv; }
@test "install" { saves_dependably each_pair put_install; }
@test "rsync" { saves_dependably each_pair put_rsync; }
@test "rsync --inplace" { saves_dependably each_pair put_rsync_in_place; }
@test "patch" { saves_dependably each_pair put_patch; }
@test "VS Code" { saves_dependably each_pair put_vscode; }
@test "VS Code, atomically" { saves_dependably each_pair put_vscode_atomic; }
@test "JetBrains" { saves_dependably each_pair put_jetbrains; }
@test "JetBrains, with safe write" { saves_dependably each_pair put_jetbrains_safe_write; }

@test "a hundred saves from one buffer leave one branch" {
	local file=$MNT/by-id/s1/transcript.md n
	cp "$file" buffer
	for n in $(seq 100); do
		sed "s/alpha/alpha $n/" buffer >"$file"
	done
	equal "$(names "$MNT/by-id/s1/branches") $(said "$MNT/by-id/s1")" "edit-1 main alpha 100 one|bravo two|charlie three"
}

@test "a save that races an append loses neither" {
	local own=$MNT/all/own n
	for n in $(seq 30); do
		echo "appended-$n." >>"$own/transcript.md" &
		local appender=$!
		sed -i "s/^alpha.*/& saved-$n./" "$own/transcript.md"
		wait "$appender"
		grep -q "saved-$n\." "$own/transcript.md"
	done
	for n in $(seq 30); do
		equal "$n $(grep -r "appended-$n\." "$own" | wc -l)" "$n 1"
	done
}

@test "an empty save loses nothing" {
	# shellcheck disable=SC2094 # the classic mistake, made on purpose
	sed -n /no-such-word/p "$MNT/all/own/transcript.md" >"$MNT/all/own/transcript.md"
	truncate -s 0 "$MNT/all/own/messages.jsonl"
	equal "$(names "$MNT/all/own/branches") $(said "$MNT/all/own")" "main alpha one|bravo two|charlie three"
}

@test "vim recovers from its swap file after it is killed and the mount is gone" {
	local file=$MNT/all/own/transcript.md
	# shellcheck disable=SC2016 # for vim
	fails -137 timeout 60 vim -Nu NONE -i NONE -es -c 'set updatecount=200' -c "edit $file" -c '%s/bravo/rescued/' \
		-c preserve -c 'call system("kill -9 " . getpid())' </dev/null
	sesfs unmount
	mount_sesfs
	timeout 60 vim -Nu NONE -i NONE -es -c "recover $file" -c wq </dev/null
	equal "$(said "$MNT/all/own")" "alpha one|rescued two|charlie three"
}

@test "an editor that watches with inotify sees an agent's new message" {
	local file
	file=$(realpath "$MNT/by-id/s1/transcript.md")
	grep -q charlie "$file"
	timeout 30 inotifywait -e modify "$file" >event 2>ready 3>&- &
	local watcher=$!
	eventually grep -q established ready
	claude_say s1 m4 m3 assistant delta
	wait "$watcher"
	contains "$(cat event)" MODIFY
}
