#!/usr/bin/env bats
# The cache's version follows the source, and builds of different versions can share one cache.

load common

# digest_of BUILD
digest_of() {
	cut -d'"' -f2 "$1/source_digest.c"
}

# Compiles only the generated file, in a copy of the source, and prints its digest.
rebuilt_digest() {
	make -C build cmake_check_build_system source_digest.c.o >/dev/null && digest_of build
}

# Makes ./other, which is sesfs as if built from other source.
other_build() {
	local digest
	digest=$(digest_of "$SESFS_BUILD")
	LC_ALL=C sed "s/$digest/${digest//?/0}/" "$SESFS_BUILD/sesfs" >other
	chmod +x other
}

@test "the version changes with any file of core/, and not with the place or time of the build" {
	local original edited
	mkdir copy
	cp -r "$BATS_TEST_DIRNAME"/../../{CMakeLists.txt,core,fs,docs,mount-scripts} copy
	cmake -G "Unix Makefiles" -S copy -B build >/dev/null
	original=$(rebuilt_digest)
	equal "$original" "$(digest_of "$SESFS_BUILD")"
	mkdir copy/core/agents/new
	touch copy/core/agents/new/new.h
	edited=$(rebuilt_digest)
	[ "$edited" != "$original" ]
	echo >>copy/core/agents/new/new.h
	[ "$(rebuilt_digest)" != "$edited" ]
	rm copy/core/agents/new/new.h
	equal "$(rebuilt_digest)" "$original"
}

@test "another build trusts nothing in the cache, and does not disturb a mount that uses it" {
	local cache=$HOME/.cache/sesfs index
	claude_session s1 "an apple" "a pear"
	other_build
	sesfs index
	index=$(echo "$cache"/search/*.db)
	ln "$index" first-index
	ln "$cache"/parsed/* first-parsed
	ln "$cache/catalog" first-catalog
	mount_sesfs
	equal "$(said "$MNT/by-id/s1")" "an apple|a pear"
	[ first-parsed -ef "$cache"/parsed/"$(names "$cache/parsed")" ]

	contains "$(./other search pear)" "a pear"
	equal "$(stat -c %h first-parsed first-catalog first-index | paste -sd' ')" "1 1 2"
	claude_say s1 m3 m2 user "a plum"
	eventually grep -q plum "$MNT/by-id/s1/transcript.md"
	equal "$(said "$MNT/by-id/s1")" "an apple|a pear|a plum"
	equal "$(cat "$MNT"/search/plum/*)" "a plum"
	contains "$(./other search plum)" "a plum"
	prints_nothing cat "$MNT/errors.log"
}

@test "the search index of another build is removed once it has gone unused" {
	local cache=$HOME/.cache/sesfs
	claude_session s1 "an apple"
	other_build
	sesfs index
	ln "$cache"/search/*.db own-index
	./other index
	equal "$(names "$cache/search" | wc -w)" 2
	touch -d '2 hours ago' "$cache"/search/*.db
	sesfs index
	equal "$(names "$cache/search" | wc -w)" 1
	[ own-index -ef "$cache/search/$(names "$cache/search")" ]
}
