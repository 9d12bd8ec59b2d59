#!/usr/bin/env bats
# Pages in a real browser.

load common

@test "hostile text runs nothing and fetches nothing" {
	mount_sesfs
	timeout 280 "$BATS_TEST_DIRNAME/browser.py" 3>&-
}
