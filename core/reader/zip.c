#include "core/reader/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <locale.h>

#include "core/base/error.h"
#include "core/base/path.h"

enum {
	BLOCK_SIZE = 64 * 1024
};

/* One pass through a zip, which can only go forward. */
struct pass {
	const char *path;
	size_t index; /* of the member to read */
	int fd;
	struct stat st;
	struct archive *archive;
	uint64_t offset; /* in that member */
};

static int fail(const struct pass *pass)
{
	const char *cause = archive_error_string(pass->archive);

	return sfs_fail(EIO, "cannot read the zip: %s", cause ? cause : "it has changed");
}

static void end_pass(struct pass *pass)
{
	archive_read_free(pass->archive);
	sfs_close(pass->fd);
}

/* The seekable reader goes by the central directory, which alone has every member's size. */
static int begin_pass(struct pass *pass)
{
	pass->offset = 0;
	pass->archive = archive_read_new();
	if (!pass->archive)
		sfs_out_of_memory();
	pass->fd = sfs_file_open(pass->path, &pass->st);
	if (pass->fd < 0)
		return pass->fd;
	archive_read_support_format_zip_seekable(pass->archive);
	return archive_read_open_fd(pass->archive, pass->fd, BLOCK_SIZE) ? fail(pass) : 0;
}

static int seek_member(struct pass *pass)
{
	struct archive_entry *entry;
	int err = begin_pass(pass);

	for (size_t i = 0; !err && i <= pass->index; i++) {
		const int result = archive_read_next_header(pass->archive, &entry);

		err = result == ARCHIVE_OK || result == ARCHIVE_WARN ? 0 : fail(pass);
	}
	return err;
}

static int read_member(void *state, struct sfs_buf *out, uint64_t offset, size_t len)
{
	struct pass *pass = state;
	int err = 0;

	if (offset < pass->offset) {
		end_pass(pass);
		err = seek_member(pass);
	}
	for (const uint64_t end = offset + len; !err && pass->offset < end;) {
		const bool skips = pass->offset < offset;
		const size_t room = SFS_MIN((skips ? offset : end) - pass->offset, BLOCK_SIZE);
		const la_ssize_t got =
			archive_read_data(pass->archive, sfs_buf_reserve(out, room), room);

		sfs_buf_set_len(out, out->len + (skips || got < 0 ? 0 : (size_t)got));
		if (got <= 0)
			return got ? fail(pass) : 0;
		pass->offset += (uint64_t)got;
	}
	return err;
}

static void close_member(void *pass)
{
	end_pass(pass);
	free(pass);
}

static int open_member(struct sfs_input *out, const struct sfs_files *files,
		       const struct sfs_member *member)
{
	struct pass *pass = sfs_alloc(sizeof(*pass));

	*pass = (struct pass){ .path = files->root, .index = member->index };
	*out = (struct sfs_input){ .read = read_member, .close = close_member, .state = pass };
	return seek_member(pass);
}

static int list_members(struct sfs_files *files)
{
	struct pass pass = { .path = files->root };
	struct archive_entry *entry;
	int err = begin_pass(&pass);

	for (int result;
	     !err && (result = archive_read_next_header(pass.archive, &entry)) != ARCHIVE_EOF;
	     pass.index++) {
		if (result < ARCHIVE_WARN) {
			err = fail(&pass);
		} else if (archive_entry_filetype(entry) == AE_IFREG &&
			   archive_entry_pathname(entry)) {
			/* The rest is the zip's own, so that a new zip counts as a change. */
			pass.st.st_size = archive_entry_size(entry);
			pass.st.st_mtim = (struct timespec){ archive_entry_mtime(entry) };
			sfs_bundle_add(files, archive_entry_pathname(entry), pass.st, pass.index);
		}
	}
	end_pass(&pass);
	sfs_bundle_seal(files);
	return err;
}

bool sfs_is_zip(const char *path)
{
	return !fnmatch("*.zip", path, FNM_CASEFOLD) && sfs_is_file(path);
}

int sfs_zip_around(struct sfs_files **out, const char *path)
{
	char *zip = sfs_strdup(path);
	bool is_zip;
	int err = 0;

	for (char *slash; !(is_zip = sfs_is_zip(zip)) && (slash = strrchr(zip, '/'));)
		*slash = '\0';
	*out = is_zip ? sfs_bundle_new(zip) : NULL;
	if (*out) {
		/* libarchive gives names in the encoding of the thread's locale. */
		const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
		const locale_t before = uselocale(utf8);

		(*out)->open = open_member;
		err = list_members(*out);
		uselocale(before);
		if (utf8)
			freelocale(utf8);
	}
	free(zip);
	return err;
}
