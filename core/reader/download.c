#include "core/reader/download.h"

#include <inttypes.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/reader/download_index.h"
#include "core/reader/zip.h"

#define ZIPS "**/*.[zZ][iI][pP]"

enum {
	HASH_DIGITS = 16
};

struct scanning {
	const struct sfs_download *download;
	struct sfs_scan *scan;

	/* The lists in one directory share its assets, which are looked for once. */
	char *assets_dir;
	struct sfs_map assets; /* owned paths, by the hash of their ids */
};

static struct sfs_str asset_id(const struct sfs_download *download, const char *path)
{
	struct sfs_str name = sfs_str(sfs_path_name(path));
	struct sfs_str id;

	return download->take_asset_id(&name, &id) ? id : (struct sfs_str){ 0 };
}

static void add_asset(void *context, const char *path, SFS_UNUSED size_t pattern)
{
	struct scanning *self = context;

	sfs_map_put_owned(&self->assets, sfs_hash(0, asset_id(self->download, path)),
			  sfs_strdup(path));
}

static void find_assets(struct scanning *self, const char *list)
{
	char *dir = sfs_path_parent(list);
	char *pattern = sfs_sprintf("**/%s", self->download->assets);

	if (!sfs_same(dir, self->assets_dir)) {
		sfs_set_string(&self->assets_dir, dir);
		sfs_map_release_owned(&self->assets);
		sfs_scan_walk(self->scan, dir, &(struct sfs_walk){ { pattern }, add_asset, self });
	}
	free(pattern);
	free(dir);
}

/* An asset that comes later, as while a zip is being unpacked, changes the session. */
static void add_side_file(struct sfs_source *source, const char *path)
{
	struct stat st;

	if (!path || !sfs_files_stat(&st, source->files, path))
		return;
	sfs_strings_add(&source->side_files, path);
	source->version = sfs_hash_number(source->version, (uint64_t)st.st_size);
}

static void add_list(struct scanning *self, const char *path)
{
	struct sfs_scan *scan = self->scan;
	struct sfs_download_index index = { 0 };
	size_t asset = 0;

	sfs_problems_note(&scan->skipped, path,
			  sfs_download_index_get(&index, self->download, scan->files, path));
	SFS_EACH (cause, &index.damage)
		sfs_problems_add(&scan->damaged, path, 0, *cause);
	if (index.assets.count)
		find_assets(self, path);
	SFS_EACH (conversation, &index.conversations) {
		struct sfs_source *source = sfs_scan_add(scan, path);

		source->stretch = conversation->stretch;
		source->index =
			source->stretch.waypoint_len ? sfs_shared_fd_hold(index.file) : NULL;
		source->part = sfs_strdup(sfs_hex(source->stretch.hash, HASH_DIGITS).text);
		source->version = source->stretch.hash;
		for (; asset < conversation->assets_end; asset++)
			add_side_file(source,
				      sfs_map_get(&self->assets, index.assets.items[asset]));
	}
	sfs_download_index_release(&index);
}

static void add_all_under(struct scanning *self, const char *dir);

static void add_zip(struct scanning *self, const char *path)
{
	struct sfs_scan *scan = self->scan;

	if (scan->files) {
		sfs_problems_add(&scan->skipped, path, 0,
				 "it is a zip in a zip; unpack the outer one");
		return;
	}

	const int err = sfs_zip_around(&scan->files, path);

	sfs_problems_note(&scan->skipped, path, err);
	if (scan->files)
		add_all_under(self, path);
	sfs_files_drop(scan->files);
	scan->files = NULL;
}

/* A zip beside a list, or in a zip that has one, is something that the user once uploaded. */
static bool is_upload(const struct scanning *self, const struct sfs_strings *lists, const char *zip)
{
	return self->scan->files ? lists->count
				 : self->download->assets && asset_id(self->download, zip).len;
}

static void add_all_under(struct scanning *self, const char *dir)
{
	char *pattern = sfs_sprintf("**/%s", self->download->lists);
	struct sfs_strings lists = { 0 };
	struct sfs_strings zips = { 0 };

	sfs_scan_match(&lists, self->scan, dir, pattern);
	sfs_scan_match(&zips, self->scan, dir, ZIPS);
	SFS_EACH (list, &lists)
		add_list(self, *list);
	SFS_EACH (zip, &zips)
		if (!is_upload(self, &lists, *zip))
			add_zip(self, *zip);
	sfs_strings_release(&lists);
	sfs_strings_release(&zips);
	free(pattern);
}

void sfs_download_scan(const struct sfs_download *download, struct sfs_scan *scan)
{
	struct scanning self = { download, scan };

	if (sfs_files_have(scan->files, scan->root))
		add_list(&self, scan->root);
	else
		add_all_under(&self, scan->root);
	sfs_map_release_owned(&self.assets);
	free(self.assets_dir);
}

static int read_stretch(struct sfs_buf *out, const struct sfs_source *source,
			struct sfs_str waypoint)
{
	const struct sfs_stretch *stretch = &source->stretch;
	struct sfs_input input;
	int err = sfs_files_open_en_route(&input, source->files, source->path,
					  &(struct sfs_route){ waypoint });

	sfs_buf_clear(out);
	if (!err)
		err = sfs_input_read_exactly(out, &input, stretch->offset, stretch->len);
	if (!err && sfs_hash(0, sfs_buf_str(out)) != stretch->hash)
		err = sfs_fail(EBADMSG, "the file has changed while in use");
	sfs_input_close(&input);
	return err;
}

int sfs_download_load(json_object **out, struct sfs_conversation *conversation,
		      const struct sfs_source *source)
{
	const struct sfs_stretch *stretch = &source->stretch;
	struct sfs_buf waypoint = { 0 };
	struct sfs_buf bytes = { 0 };
	int err = 0;

	*out = NULL;
	sfs_conversation_at(conversation, source->path, 0);

	/* The waypoint is only from the cache, so damage to it must cost nothing but time. */
	if (!source->index ||
	    sfs_read_exactly(&waypoint, source->index->fd, stretch->waypoint,
			     stretch->waypoint_len) ||
	    read_stretch(&bytes, source, sfs_buf_str(&waypoint)))
		err = read_stretch(&bytes, source, (struct sfs_str){ 0 });
	if (!err)
		err = sfs_conversation_parse(out, conversation, sfs_buf_str(&bytes));
	sfs_buf_release(&waypoint);
	sfs_buf_release(&bytes);
	return err ? sfs_fail_within(err, "%s: byte %" PRIu64, source->path, stretch->offset) : 0;
}

const char *sfs_download_asset(const struct sfs_download *download, const struct sfs_source *source,
			       struct sfs_str id)
{
	SFS_EACH (path, &source->side_files)
		if (sfs_str_equal(asset_id(download, *path), id))
			return *path;
	return NULL;
}
