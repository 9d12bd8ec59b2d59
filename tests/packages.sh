# shellcheck shell=bash disable=SC2034 # used by the scripts that source it
# Sourced from the top of the tree by tests/run, .ci/lint and .ci/run.

# shellcheck source=mount-scripts/packages.sh
. mount-scripts/packages.sh

TEST_PACKAGES=("${BUILD_PACKAGES[@]}" libcmocka-dev bats jq gojq ripgrep git python3 perl
	vim neovim nano emacs-nox tmux rsync patch inotify-tools tree less fzf zip zstd sqlite3 strace procps
	openssh-server openssh-client openssl zsh fish man-db systemd dpkg-dev file chromium)
LINT_PACKAGES=("${BUILD_PACKAGES[@]}" libcmocka-dev git clang clang-format clang-tidy cppcheck shellcheck)
