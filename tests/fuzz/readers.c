/*
 * An input for a reader is an agent's directory, as `tail -v -n +1 FILE...` prints it. A file
 * NAME.sql stands for the database NAME that its statements make, up to the first that fails.
 */
#include "tests/fuzz/fuzz.h"

#include <sqlite3.h>

#include "core/base/git.h"
#include "core/base/path.h"

enum {
	FILES_MAX = 64,
	SQL_STEPS_MAX = 20000,
	SQL_VALUE_MAX = 32768 /* bytes */
};

static int is_out_of_steps(void *context)
{
	int *steps = context;

	return ++*steps > SQL_STEPS_MAX;
}

/* A pragma could lift the limits, and a virtual table works without counting steps. */
static int authorise(SFS_UNUSED void *context, int action, const char *name,
		     SFS_UNUSED const char *argument, SFS_UNUSED const char *database,
		     SFS_UNUSED const char *trigger)
{
	if (action == SQLITE_PRAGMA)
		return sfs_same(name, "user_version") ? SQLITE_OK : SQLITE_IGNORE;
	return action == SQLITE_ATTACH || action == SQLITE_CREATE_VTABLE ? SQLITE_DENY : SQLITE_OK;
}

/* The statements run in memory, where they can reach no file, and fill at most a megabyte. */
static void write_database(const char *path, struct sfs_str statements)
{
	char *sql = sfs_sprintf("%.*s", SFS_STR_ARG(statements));
	sqlite3_int64 size = 0;
	sqlite3 *db = NULL;
	int steps = 0;

	REQUIRE(!sqlite3_open(":memory:", &db) &&
		!sqlite3_exec(db,
			      "PRAGMA page_size = 1024; PRAGMA max_page_count = 1024;"
			      "PRAGMA temp_store = MEMORY",
			      NULL, NULL, NULL) &&
		!sqlite3_set_authorizer(db, authorise, NULL));
	sqlite3_limit(db, SQLITE_LIMIT_LENGTH, SQL_VALUE_MAX);
	sqlite3_progress_handler(db, 1, is_out_of_steps, &steps);
	sqlite3_exec(db, sql, NULL, NULL, NULL);

	/* Serialising runs a pragma of its own. */
	sqlite3_progress_handler(db, 0, NULL, NULL);
	sqlite3_set_authorizer(db, NULL, NULL);

	unsigned char *image = sqlite3_serialize(db, "main", &size, 0);

	sfs_file_write(path, (struct sfs_str){ (const char *)image, image ? (size_t)size : 0 }, 0);
	sqlite3_free(image);
	sqlite3_close(db);
	free(sql);
}

static void unpack_file(struct sfs_str name, struct sfs_str content)
{
	const bool is_database = sfs_str_take_end(&name, ".sql");
	char *path = sfs_sprintf("source/%.*s", SFS_STR_ARG(name));

	/* Nothing may leave the directory, or give git a configuration. */
	const bool is_safe = !strstr(path, "..") && !strcasestr(path, ".git");

	if (is_safe && is_database)
		write_database(path, content);
	else if (is_safe)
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
