/* An input for a reader is an agent's directory, as `tail -v -n +1 FILE...` prints it. */
#include "tests/fuzz/fuzz.h"

#include "core/base/git.h"
#include "core/base/path.h"

enum {
	FILES_MAX = 64
};

static void unpack_file(struct sfs_str name, struct sfs_str content)
{
	char *path = sfs_sprintf("source/%.*s", SFS_STR_ARG(name));

	/* Nothing may leave the directory, or give git a configuration. */
	if (!strstr(path, "..") && !strcasestr(path, ".git"))
		sfs_file_write(path, content, 0);
	free(path);
}

static void unpack(struct sfs_str input)
{
	struct sfs_str name;

	for (int count = 0; count < FILES_MAX && sfs_str_take(&input, "==> ") &&
			    sfs_str_split(&input, '\n', &name);
	     count++) {
		const char *next = input.len ? memmem(input.data, input.len, "\n==> ", 5) : NULL;
		const size_t len = next ? (size_t)(next - input.data) : input.len;

		if (sfs_str_take_end(&name, " <=="))
			unpack_file(name, sfs_str_head(input, len));
		input = sfs_str_skip(input, len + 1);
	}
}

static void commit_source(void)
{
	git_repository *git = NULL;
	git_signature *author = NULL;
	git_index *index = NULL;
	git_tree *tree = NULL;
	git_oid id;

	REQUIRE(!sfs_git_start() && !git_repository_init(&git, "source", false) &&
		!git_repository_index(&index, git) &&
		!git_signature_new(&author, "test", "test@example.org", 1772600000, 0));
	if (!git_index_add_all(index, NULL, 0, NULL, NULL) && !git_index_write_tree(&id, index) &&
	    !git_tree_lookup(&tree, git, &id))
		git_commit_create_v(&id, git, "HEAD", author, author, NULL,
				    "agent\n\nSubmission: s1\nState: a\n", tree, 0);
	git_tree_free(tree);
	git_index_free(index);
	git_signature_free(author);
	git_repository_free(git);
}

void fuzz_reader(const char *format, struct sfs_str input)
{
	struct sandbox sandbox;

	REQUIRE(!sfs_make_dirs("source", false));
	unpack(input);
	if (sfs_same(format, "vlinder"))
		commit_source();
	sandbox_open(&sandbox, format);
	sandbox_inspect(&sandbox);
	sandbox_close(&sandbox);
	REQUIRE(!sfs_remove_tree("source"));
}
