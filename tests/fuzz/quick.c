/*
 * fuzz-quick               runs every seed of every target, and the same few mutations of each
 * fuzz-quick TARGET FILE   runs one input; FILE is an absolute path
 */
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

#include "core/base/limits.h"
#include "core/base/path.h"

#define SEEDS SESFS_TESTS_DIR "/fuzz/seeds"

enum {
	MUTATIONS = 12,
	SPAN_MAX = 40
};

/* Replaces a span by another part of the input. */
static void mutate(struct sfs_buf *out, struct sfs_str input, uint64_t seed)
{
	const size_t at = sfs_hash_number(seed, 0) % input.len;
	const size_t from = sfs_hash_number(seed, 1) % input.len;

	sfs_buf_clear(out);
	sfs_buf_add_str(out, sfs_str_head(input, at));
	sfs_buf_add_str(
		out, sfs_str_head(sfs_str_skip(input, from), sfs_hash_number(seed, 2) % SPAN_MAX));
	sfs_buf_add_str(out, sfs_str_skip(input, at + sfs_hash_number(seed, 3) % SPAN_MAX));
}

static void run_file(const char *target, const char *path, unsigned mutations)
{
	struct sfs_buf input = { 0 };
	struct sfs_buf mutated = { 0 };

	fprintf(stderr, "%s\n", path);
	REQUIRE(!sfs_file_read(&input, path, SFS_MIB) && input.len);
	fuzz_run(target, sfs_buf_str(&input));
	for (unsigned seed = 0; seed < mutations; seed++) {
		mutate(&mutated, sfs_buf_str(&input), seed);
		fuzz_run(target, sfs_buf_str(&mutated));
	}
	sfs_buf_release(&mutated);
	sfs_buf_release(&input);
}

static void run_seeds(const char *target)
{
	char *dir = sfs_path_join(SEEDS, target);
	struct sfs_strings names = { 0 };

	REQUIRE(!sfs_list_dir(&names, dir) && names.count);
	SFS_EACH (name, &names) {
		char *path = sfs_path_join(dir, *name);

		run_file(target, path, MUTATIONS);
		free(path);
	}
	sfs_strings_release(&names);
	free(dir);
}

int main(int argc, char **argv)
{
	struct sfs_strings targets = { 0 };

	fuzz_start();
	if (argc == 3) {
		run_file(argv[1], argv[2], 0);
		return 0;
	}
	REQUIRE(!sfs_list_dir(&targets, SEEDS));
	for (const struct sfs_agent *const *agent = sfs_agents; *agent; agent++)
		REQUIRE(sfs_strings_have(&targets, (*agent)->name));
	SFS_EACH (target, &targets)
		run_seeds(*target);
	sfs_strings_release(&targets);
	return 0;
}
