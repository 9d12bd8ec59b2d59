#include "core/catalog/parsed.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "core/base/error.h"
#include "core/base/os.h"
#include "core/base/path.h"
#include "core/views/measure.h"

enum {
	LAYOUT_VERSION = 3 /* of every file in the cache */
};

struct footer {
	uint64_t version, stamp;
	uint64_t items, items_hash; /* which start the table */
	uint64_t rest_len, rest_hash;
};

uint64_t sfs_cache_version(void)
{
	const uint64_t facts[] = { LAYOUT_VERSION, SFS_RENDER_VERSION, sizeof(struct sfs_item),
				   sizeof(struct sfs_meta) };

	return sfs_hash(sfs_key(SESFS_VERSION),
			(struct sfs_str){ (const char *)facts, sizeof(facts) });
}

static char *path_of(const struct sfs_config *config, uint64_t key)
{
	return sfs_sprintf("%s/parsed/%s", config->cache, sfs_hex(key, 16).text);
}

void sfs_parsed_drop(const struct sfs_config *config, uint64_t key)
{
	char *path = path_of(config, key);

	sfs_os.unlink(path);
	free(path);
}

static void pack_rest(struct sfs_buf *out, const struct sfs_conversation *conversation)
{
	sfs_meta_pack(out, &conversation->meta);
	sfs_pack_number(out, conversation->shown_tip);
	sfs_pack_strings(out, &conversation->parts);
	sfs_pack_strings(out, &conversation->borrowed);
	sfs_problems_pack(out, &conversation->problems);
	SFS_EACH (label, &conversation->labels) {
		sfs_pack_str(out, sfs_str(label->name));
		sfs_pack_number(out, label->id);
		sfs_pack_number(out, label->is_branch);
	}
}

static bool unpack_rest(struct sfs_conversation *out, struct sfs_str rest)
{
	struct sfs_unpacker in = { rest };

	sfs_meta_unpack(&out->meta, &in);
	out->tip = out->shown_tip = sfs_unpack_number(&in);
	sfs_unpack_strings(&in, &out->parts);
	sfs_unpack_strings(&in, &out->borrowed);
	sfs_problems_unpack(&out->problems, &in);
	while (in.rest.len) {
		struct sfs_label label = { .name = sfs_strdup(sfs_unpack_str(&in).data) };

		label.id = sfs_unpack_number(&in);
		label.is_branch = sfs_unpack_number(&in);
		SFS_PUSH(&out->labels, label);
	}
	return !in.failed && out->meta.id;
}

int sfs_parsed_update(struct sfs_conversation *conversation, uint64_t stamp)
{
	struct sfs_spool *spool = &conversation->spool;
	const struct sfs_str items = { (const char *)conversation->items.items,
				       conversation->items.count * sizeof(struct sfs_item) };
	struct footer footer = { sfs_cache_version(), stamp, conversation->items.count,
				 sfs_hash(0, items) };
	struct sfs_buf rest = { 0 };

	pack_rest(&rest, conversation);
	footer.rest_len = rest.len;
	footer.rest_hash = sfs_hash(0, sfs_buf_str(&rest));
	sfs_buf_add(&rest, &footer, sizeof(footer));

	int err = sfs_write_at(spool->file->fd, spool->written, items);

	if (!err)
		err = sfs_write_at(spool->file->fd, spool->written + items.len, sfs_buf_str(&rest));
	spool->written += items.len + rest.len;
	sfs_buf_release(&rest);
	return err;
}

static bool read_checked(struct sfs_buf *out, int fd, uint64_t *end, uint64_t len, uint64_t hash)
{
	if (len > *end)
		return false;
	*end -= len;
	return !sfs_read_exactly(out, fd, *end, len) && sfs_hash(0, sfs_buf_str(out)) == hash;
}

static bool read_table(struct sfs_conversation *out, int fd, uint64_t end, uint64_t stamp)
{
	struct sfs_buf items = { 0 };
	struct sfs_buf rest = { 0 };
	struct footer footer;

	if (end < sizeof(footer) ||
	    sfs_os.pread(fd, &footer, sizeof(footer), (off_t)(end - sizeof(footer))) !=
		    sizeof(footer) ||
	    footer.version != sfs_cache_version() || (stamp && footer.stamp != stamp) ||
	    footer.items > end)
		return false;
	end -= sizeof(footer);

	const bool whole = read_checked(&rest, fd, &end, footer.rest_len, footer.rest_hash) &&
			   read_checked(&items, fd, &end, footer.items * sizeof(struct sfs_item),
					footer.items_hash) &&
			   unpack_rest(out, sfs_buf_str(&rest));

	out->items.count = out->items.capacity = items.len / sizeof(struct sfs_item);
	out->items.items = (void *)sfs_buf_detach(&items);
	sfs_buf_release(&rest);
	return whole;
}

struct sfs_conversation *sfs_parsed_load(const struct sfs_config *config, uint64_t key,
					 uint64_t stamp)
{
	char *path = path_of(config, key);
	struct stat st;
	const int fd = sfs_file_open(path, &st);

	free(path);
	if (fd < 0)
		return NULL;

	struct sfs_conversation *conversation =
		sfs_conversation_new(sfs_shared_fd_new(fd), sfs_measure);

	sfs_conversation_freeze(conversation);
	conversation->spool.written = (uint64_t)st.st_size;
	if (read_table(conversation, fd, (uint64_t)st.st_size, stamp))
		return conversation;
	sfs_conversation_free(conversation);
	return NULL;
}

/* Says whether it was the spool that failed. */
static int parse_into(struct sfs_conversation **out, int fd, sfs_parse_fn parse,
		      const void *context, bool *unwritable)
{
	*out = NULL;
	*unwritable = fd < 0;
	if (fd < 0)
		return sfs_fail_errno("cannot hold a session's text");
	*out = sfs_conversation_new(sfs_shared_fd_new(fd), sfs_measure);

	const int err = parse(*out, context);

	if (err) {
		*unwritable = (*out)->spool.err != 0;
		sfs_conversation_free(*out);
		*out = NULL;
	}
	return err;
}

int sfs_parsed_make(struct sfs_conversation **out, const struct sfs_config *config,
		    sfs_parse_fn parse, const void *context, uint64_t key, uint64_t stamp)
{
	char *path = path_of(config, key);
	char *temporary = sfs_sprintf("%s.%s", path, sfs_hex(sfs_random(), 8).text);
	bool unwritable;

	sfs_make_parent(path, false);

	int err = parse_into(out, sfs_os.open(temporary, O_RDWR | O_CREAT | O_EXCL, 0600), parse,
			     context, &unwritable);

	if (!*out || sfs_parsed_update(*out, stamp) ||
	    sfs_os.renameat2(AT_FDCWD, temporary, AT_FDCWD, path, 0) < 0)
		sfs_os.unlink(temporary);
	if (unwritable)
		err = parse_into(out, memfd_create("sesfs", MFD_CLOEXEC), parse, context,
				 &unwritable);
	free(temporary);
	free(path);
	return err;
}

static bool is_of_another(const struct sfs_config *config, const char *name,
			  const struct sfs_strings *ids)
{
	uint64_t key;
	struct sfs_conversation *conversation =
		sfs_hex_parse(sfs_str(name), 16, &key) ? sfs_parsed_load(config, key, 0) : NULL;
	const bool another = conversation && !sfs_strings_have(ids, conversation->meta.id);

	sfs_conversation_free(conversation);
	return another;
}

int sfs_parsed_remove(const struct sfs_config *config, const struct sfs_strings *ids)
{
	char *dir = sfs_path_join(config->cache, "parsed");
	struct sfs_strings paths = { 0 };
	int err = sfs_list_matching(&paths, dir, "*");

	SFS_EACH (path, &paths)
		if (!err && !is_of_another(config, sfs_path_name(*path), ids))
			err = sfs_remove_tree(*path);
	sfs_strings_release(&paths);
	free(dir);
	return err;
}
