#include "tests/support/support.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/hash.h"
#include "core/base/limits.h"
#include "core/base/path.h"

static char *home;
static struct sfs_strings kept;

int scratch_setup(SFS_UNUSED void **state)
{
	const char *base = sfs_env("TMPDIR");
	const char *temporary = keep(sfs_strdup(base ? base : "/tmp"));
	const char *search_path = keep(sfs_strdup(sfs_env("PATH")));

	home = sfs_path_join(temporary, "sesfs-test-XXXXXX");
	if (!mkdtemp(home) || chdir(home) < 0)
		return -1;
	clearenv();
	setenv("HOME", home, 1);
	setenv("TMPDIR", temporary, 1);
	setenv("PATH", search_path ? search_path : "/usr/bin:/bin", 1);
	setenv("TZ", "UTC", 1);
	sfs_error_clear();
	return 0;
}

int scratch_teardown(SFS_UNUSED void **state)
{
	const int err = chdir("/") < 0 ? -1 : sfs_remove_tree(home);

	free(home);
	sfs_strings_release(&kept);
	return err;
}

const char *keep(char *text)
{
	sfs_strings_adopt(&kept, text);
	return text;
}

const char *scratch(const char *relative)
{
	return keep(sfs_path_join(home, relative));
}

static void put(const char *relative, struct sfs_str bytes, int flags)
{
	assert_ok(sfs_make_parent(scratch(relative), false));

	const int fd = open(scratch(relative), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);

	assert_true(fd >= 0);
	assert_int_equal(write(fd, bytes.data, bytes.len), bytes.len);
	close(fd);
}

void write_bytes(const char *relative, struct sfs_str bytes)
{
	put(relative, bytes, O_TRUNC);
}

void write_file(const char *relative, const char *text)
{
	write_bytes(relative, sfs_str(text));
}

void append_file(const char *relative, const char *text)
{
	put(relative, sfs_str(text), O_APPEND);
}

const char *json(const char *text)
{
	char *copy = sfs_strdup(text);

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';
	return keep(copy);
}

void write_json(const char *relative, const char *text)
{
	write_file(relative, json(text));
}

void append_json(const char *relative, const char *text)
{
	append_file(relative, json(text));
}

const char *read_file(const char *relative)
{
	struct sfs_buf bytes = { 0 };

	assert_ok(sfs_file_read(&bytes, scratch(relative), SFS_RECORD_MAX));
	return keep(sfs_buf_detach(&bytes));
}

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
	*seed = sfs_hash_number(1, *seed);
	return (uint32_t)(*seed >> 32) % bound;
}

void expect_ok(int err, const char *file, int line)
{
	if (err < 0) {
		print_error("failed: %s\n", sfs_error_text(err));
		_fail(file, line);
	}
}

void expect_contains(const char *text, const char *part, bool wanted, const char *file, int line)
{
	if (!text || (strstr(text, part) != NULL) != wanted) {
		print_error("\"%s\" is %s:\n%s\n", part, wanted ? "not in" : "in",
			    text ? text : "NULL");
		_fail(file, line);
	}
}
