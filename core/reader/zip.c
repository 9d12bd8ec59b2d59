#include "core/reader/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <endian.h>
#include <fnmatch.h>
#include <locale.h>
#include <pthread.h>

#include "core/base/error.h"

enum {
	BLOCK_SIZE = 64 * 1024
};

/* Linked, libarchive and the ten libraries that it needs would slow every command's start by half.
 */
#define FUNCTIONS(EACH)                          \
	EACH(entry_filetype)                     \
	EACH(entry_mtime)                        \
	EACH(entry_pathname)                     \
	EACH(entry_size)                         \
	EACH(error_string)                       \
	EACH(filter_bytes)                       \
	EACH(read_data)                          \
	EACH(read_free)                          \
	EACH(read_new)                           \
	EACH(read_next_header)                   \
	EACH(read_open)                          \
	EACH(read_open_fd)                       \
	EACH(read_support_format_zip_seekable)   \
	EACH(read_support_format_zip_streamable) \
	EACH(set_error)
#define DECLARE(name) __typeof__(archive_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define LOAD(name) is_loaded &= (libarchive.name = dlsym(library, "archive_" #name)) != NULL;

static struct {
	FUNCTIONS(DECLARE)
} libarchive;
static bool is_loaded;

static void load_libarchive(void)
{
	void *library = dlopen("libarchive.so.13", RTLD_NOW);

	is_loaded = library != NULL;
	FUNCTIONS(LOAD)
}

/* It stays open, so that a member's offset never leads into a zip that has taken its name. */
struct zip {
	int fd;
	struct stat st;
};

/* One member on its way out. libarchive only goes forward, so going back starts it again. */
struct inflation {
	const struct zip *zip;
	uint64_t header,
		next; /* offsets in the zip: of the member, and of the block to read next */
	struct sfs_buf block;
	struct archive *archive;
	uint64_t offset; /* in the member */
};

static int fail(struct archive *archive)
{
	const char *cause = libarchive.error_string(archive);

	return sfs_fail(EIO, "cannot read the zip: %s", cause ? cause : "it is damaged");
}

static struct archive *new_archive(int (*support)(struct archive *))
{
	struct archive *archive = libarchive.read_new();

	if (!archive || support(archive))
		sfs_out_of_memory();
	return archive;
}

static la_ssize_t read_block(struct archive *archive, void *state, const void **out)
{
	struct inflation *self = state;

	sfs_buf_clear(&self->block);

	const int err = sfs_read_some(&self->block, self->zip->fd, self->next, BLOCK_SIZE);

	if (err)
		libarchive.set_error(archive, -err, "%s", sfs_error_text(err));
	self->next += self->block.len;
	*out = self->block.data;
	return err ? ARCHIVE_FATAL : (la_ssize_t)self->block.len;
}

static int check_unchanged(const struct zip *zip)
{
	struct stat now;

	return fstat(zip->fd, &now) || now.st_size != zip->st.st_size ||
			       memcmp(&now.st_mtim, &zip->st.st_mtim, sizeof(now.st_mtim)) != 0
		       ? sfs_fail(EIO, "the zip has changed while in use")
		       : 0;
}

/* libarchive cannot seek to a member, so it is given the zip from that member on, as a stream. */
static int start(struct inflation *self)
{
	struct archive_entry *entry;
	const int err = check_unchanged(self->zip);

	if (err)
		return err;
	libarchive.read_free(self->archive);
	self->archive = new_archive(libarchive.read_support_format_zip_streamable);
	self->next = self->header;
	self->offset = 0;
	return libarchive.read_open(self->archive, self, NULL, read_block, NULL) ||
			       libarchive.read_next_header(self->archive, &entry) < ARCHIVE_WARN
		       ? fail(self->archive)
		       : 0;
}

static int read_member(void *state, struct sfs_buf *out, uint64_t offset, size_t len)
{
	struct inflation *self = state;
	const int err = !self->archive || offset < self->offset ? start(self) : 0;

	for (const uint64_t end = offset + len; !err && self->offset < end;) {
		const bool skips = self->offset < offset;
		const size_t room = SFS_MIN((skips ? offset : end) - self->offset, BLOCK_SIZE);
		const la_ssize_t got =
			libarchive.read_data(self->archive, sfs_buf_reserve(out, room), room);

		sfs_buf_set_len(out, out->len + (skips || got < 0 ? 0 : (size_t)got));
		if (got <= 0)
			return got ? fail(self->archive) : 0;
		self->offset += (uint64_t)got;
	}
	return err;
}

static void close_member(void *state)
{
	struct inflation *self = state;

	libarchive.read_free(self->archive);
	sfs_buf_release(&self->block);
	free(self);
}

static void open_member(struct sfs_input *out, const struct sfs_files *files,
			const struct sfs_member *member)
{
	struct inflation *self = sfs_alloc(sizeof(*self));

	*self = (struct inflation){ files->context, member->index };
	*out = (struct sfs_input){ .read = read_member, .close = close_member, .state = self };
}

/* The start of a member, as the format has it. Numbers are little-endian. */
struct __attribute__((packed)) header {
	char magic[4];
	uint16_t version, flags, method, time, date;
	uint32_t crc, compressed_size, size;
	uint16_t name_len, extra_len;
};

enum {
	HEADER_SIZE = sizeof(struct header),
	HEADER_MAX = HEADER_SIZE + 2 * UINT16_MAX,
	IS_ENCRYPTED = 1,
	HAS_CRC_AFTER = 8,
	STORED = 0,
	DEFLATED = 8,
};

static size_t length_of(const struct header *header)
{
	return (size_t)HEADER_SIZE + le16toh(header->name_len) + le16toh(header->extra_len);
}

struct stored {
	int fd;
	uint64_t start, size;
};

static int read_stored(void *state, struct sfs_buf *out, uint64_t offset, size_t len)
{
	const struct stored *self = state;

	return offset < self->size ? sfs_read_some(out, self->fd, self->start + offset,
						   SFS_MIN(len, self->size - offset))
				   : 0;
}

/* libarchive has no way to start inside a member, so this goes to the member's data itself. */
static int open_data(struct sfs_input *out, const struct zip *zip, uint64_t member,
		     const struct sfs_route *route)
{
	struct sfs_buf bytes = { 0 };
	struct header header = { 0 };
	int err = check_unchanged(zip);

	if (!err && !(err = sfs_read_exactly(&bytes, zip->fd, member, HEADER_SIZE)))
		memcpy(&header, bytes.data, HEADER_SIZE);
	sfs_buf_release(&bytes);
	if (err)
		return err;

	const struct sfs_deflated data = { zip->fd, member + length_of(&header),
					   le32toh(header.crc),
					   le16toh(header.flags) & HAS_CRC_AFTER };
	const unsigned method = le16toh(header.method);

	if (le16toh(header.flags) & IS_ENCRYPTED || (method != STORED && method != DEFLATED))
		return sfs_fail(ENOTSUP, "it is encrypted, or packed by a method other than "
					 "deflate; unpack the zip first");
	if (method == DEFLATED)
		return sfs_inflater_open(out, &data, route);

	struct stored *self = sfs_alloc(sizeof(*self));

	*self = (struct stored){ zip->fd, data.start, (uint64_t)out->st.st_size };
	*out = (struct sfs_input){ out->st, read_stored, free, self };
	return 0;
}

int sfs_files_open_en_route(struct sfs_input *out, const struct sfs_files *files, const char *path,
			    const struct sfs_route *route)
{
	const int err = sfs_files_open(out, files, path);

	if (err || out->read != read_member)
		return err;

	const uint64_t member = ((const struct inflation *)out->state)->header;

	sfs_input_close(out);
	return open_data(out, files->context, member, route);
}

/* libarchive tells only where a member's data starts. Its header is the one that ends there. */
static uint64_t find_header(int fd, uint64_t data)
{
	struct sfs_buf before = { 0 };
	size_t back = HEADER_SIZE;

	for (; back <= SFS_MIN(data, HEADER_MAX); back++) {
		struct header header;

		if (back > before.len) {
			const size_t len = SFS_MIN(data, 8 * back);

			sfs_buf_clear(&before);
			if (sfs_read_exactly(&before, fd, data - len, len))
				break;
		}
		memcpy(&header, before.data + before.len - back, HEADER_SIZE);
		if (!memcmp(header.magic, "PK\3\4", sizeof(header.magic)) &&
		    back == length_of(&header))
			break;
	}
	sfs_buf_release(&before);
	return data - back;
}

/* macOS adds a second tree of the same shape, which has only the files' attributes. */
static bool is_wanted(struct archive_entry *entry)
{
	const struct sfs_str name = sfs_str(libarchive.entry_pathname(entry));

	return libarchive.entry_filetype(entry) == AE_IFREG && name.len &&
	       !sfs_str_starts(name, "__MACOSX/");
}

/* The seekable reader goes by the central directory, which alone has every member's size. */
static int list_members(struct sfs_files *files, const struct zip *zip)
{
	struct archive *archive = new_archive(libarchive.read_support_format_zip_seekable);
	struct archive_entry *entry;
	struct stat st =
		zip->st; /* with the zip's inode and ctime, so that a new zip is a change */
	int err = libarchive.read_open_fd(archive, zip->fd, BLOCK_SIZE)
			  ? sfs_fail(EIO, "cannot read the zip: it is empty, cut short or no zip")
			  : 0;

	for (int result;
	     !err && (result = libarchive.read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
		if (result < ARCHIVE_WARN) {
			err = fail(archive);
		} else if (is_wanted(entry)) {
			st.st_size = libarchive.entry_size(entry);
			st.st_mtim = (struct timespec){ libarchive.entry_mtime(entry) };
			sfs_bundle_add(files, libarchive.entry_pathname(entry), st,
				       find_header(zip->fd,
						   (uint64_t)libarchive.filter_bytes(archive, 0)));
		}
	}
	libarchive.read_free(archive);
	sfs_bundle_seal(files);
	return err;
}

static void close_zip(void *zip)
{
	sfs_close(((struct zip *)zip)->fd);
	free(zip);
}

static int open_zip(struct sfs_files *files)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_libarchive);
	if (!is_loaded)
		return sfs_fail(ENOTSUP,
				"reading a zip needs libarchive 3, which cannot be loaded");

	struct zip *zip = sfs_alloc(sizeof(*zip));

	files->open = open_member;
	files->release = close_zip;
	files->context = zip;
	zip->fd = sfs_file_open(files->root, &zip->st);
	if (zip->fd < 0)
		return zip->fd;

	/* libarchive gives names in the encoding of the thread's locale. */
	const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	const locale_t before = uselocale(utf8);
	const int err = list_members(files, zip);

	uselocale(before);
	if (utf8)
		freelocale(utf8);
	return err;
}

char *sfs_zip_path(const char *path)
{
	char *zip = sfs_strdup(path);

	for (char *slash; fnmatch("*.zip", zip, FNM_CASEFOLD) || !sfs_is_file(zip); *slash = '\0') {
		if (!(slash = strrchr(zip, '/'))) {
			free(zip);
			return NULL;
		}
	}
	return zip;
}

int sfs_zip_around(struct sfs_files **out, const char *path)
{
	char *zip = sfs_zip_path(path);

	*out = zip ? sfs_bundle_new(zip) : NULL;
	free(zip);
	return *out ? open_zip(*out) : 0;
}
