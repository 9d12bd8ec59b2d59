#include "core/session/kept.h"

#include <zstd.h>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/journal/entry.h"

/* A manifest may have come from elsewhere, so its paths and digests are checked before use. */
static bool stays_inside(struct sfs_str path)
{
	if (!path.len || path.len != strlen(path.data))
		return false;
	for (struct sfs_str name; sfs_str_split(&path, '/', &name);)
		if (!name.len || sfs_str_is(name, ".."))
			return false;
	return true;
}

static int damaged(const char *dir, const char *name, const char *ending)
{
	return sfs_fail(EIO, "%s/%s%s is damaged", dir, name, ending);
}

static int read_stored(struct sfs_buf *out, const char *dir, const char *name, const char *ending)
{
	char *path = sfs_sprintf("%s/%s%s", dir, name, ending);
	const int err = sfs_file_read(out, path, SFS_RECORD_MAX);

	free(path);
	return err;
}

bool sfs_segment_decompress(struct sfs_buf *out, struct sfs_str frame)
{
	const unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.len);

	if (size > SFS_SEGMENT_MAX ||
	    ZSTD_decompress(sfs_buf_reserve(out, size), size, frame.data, frame.len) != size)
		return false;
	sfs_buf_set_len(out, size);
	return true;
}

static int load_segment(struct sfs_piece_reader *reader, const struct sfs_word *name)
{
	struct sfs_buf frame = { 0 };
	int err = read_stored(&frame, reader->dir, name->text, ".zst");

	sfs_buf_clear(&reader->bytes);
	if (!err && !(sfs_segment_decompress(&reader->bytes, sfs_buf_str(&frame)) &&
		      sfs_same(sfs_digest(sfs_buf_str(&reader->bytes)).text, name->text)))
		err = damaged(reader->dir, name->text, ".zst");
	reader->segment = *name;
	if (err)
		reader->segment.text[0] = '\0';
	sfs_buf_release(&frame);
	return err;
}

int sfs_piece_read(struct sfs_str *out, struct sfs_piece_reader *reader,
		   const struct sfs_piece *piece)
{
	const int err = sfs_same(reader->segment.text, piece->segment.text)
				? 0
				: load_segment(reader, &piece->segment);

	*out = sfs_str_head(sfs_str_skip(sfs_buf_str(&reader->bytes), piece->offset),
			    piece->length);
	return err || out->len == piece->length ? err
						: damaged(reader->dir, piece->segment.text, ".zst");
}

int sfs_kept_file_read(struct sfs_buf *out, struct sfs_piece_reader *reader,
		       const struct sfs_kept_file *file)
{
	struct sfs_str bytes;
	int err = 0;

	SFS_EACH (piece, &file->pieces)
		if (!err && !(err = sfs_piece_read(&bytes, reader, piece)))
			sfs_buf_add_str(out, bytes);
	return err;
}

static struct sfs_kept_file *find_file(const struct sfs_kept_copy *snapshot, const char *path)
{
	SFS_EACH (file, &snapshot->files)
		if (sfs_same(file->path, path))
			return file;
	return NULL;
}

const struct sfs_kept_file *sfs_kept_copy_file(const struct sfs_kept_copy *snapshot,
					       const char *path)
{
	return find_file(snapshot, path);
}

static void add_piece(struct sfs_kept_file *file, struct sfs_piece piece)
{
	SFS_PUSH(&file->pieces, piece);
	file->size += piece.length;
}

void sfs_kept_file_add_range(struct sfs_kept_file *file, const struct sfs_kept_file *base,
			     uint64_t offset, uint64_t length)
{
	SFS_EACH (piece, &base->pieces) {
		const uint64_t skipped = SFS_MIN(offset, piece->length);
		const uint64_t taken = SFS_MIN(length, piece->length - skipped);

		if (taken)
			add_piece(file, (struct sfs_piece){ piece->segment, piece->offset + skipped,
							    taken });
		offset -= skipped;
		length -= taken;
	}
}

static bool apply_file(struct sfs_kept_copy *snapshot, const json_object *entry)
{
	const char *path = sfs_json_text(entry, "path");
	const char *was = sfs_json_text(entry, "was");
	const struct sfs_kept_file *base = sfs_kept_copy_file(snapshot, was ? was : path);
	struct sfs_kept_file file = { .path = sfs_strdup(path),
				      .modified = sfs_json_time(entry, "modified") };
	bool is_sound = stays_inside(sfs_json_str(entry, "path"));

	SFS_JSON_EACH (given, sfs_json_get(entry, "pieces")) {
		struct sfs_piece piece = { .offset = sfs_json_amount(given, "offset"),
					   .length = sfs_json_amount(given, "length") };

		if (sfs_digest_parse(&piece.segment, sfs_json_str(given, "segment")))
			add_piece(&file, piece);
		else if (base && !sfs_json_get(given, "segment"))
			sfs_kept_file_add_range(&file, base, piece.offset, piece.length);
	}
	is_sound &= file.size == sfs_json_amount(entry, "size");

	struct sfs_kept_file *old = find_file(snapshot, path);

	if (old) {
		free(old->path);
		free(old->pieces.items);
		file.is_companion = old->is_companion;
		*old = file;
	} else {
		SFS_PUSH(&snapshot->files, file);
	}
	return is_sound;
}

static bool take_list(struct sfs_strings *out, struct sfs_kept_copy *snapshot,
		      const json_object *list)
{
	if (list)
		sfs_strings_release(out);
	SFS_JSON_EACH (path, list) {
		struct sfs_kept_file *file = find_file(snapshot, sfs_json_as_text(path));

		if (!file)
			return false;
		file->is_companion = true;
		sfs_strings_add(out, file->path);
	}
	return true;
}

static bool file_only_grows(const struct sfs_kept_copy *snapshot, const json_object *entry)
{
	const char *was = sfs_json_text(entry, "was");
	const struct sfs_kept_file *base =
		find_file(snapshot, was ? was : sfs_json_text(entry, "path"));
	const json_object *first = sfs_json_at(sfs_json_get(entry, "pieces"), 0);

	return !base || !base->size ||
	       (!sfs_json_get(first, "segment") && !sfs_json_amount(first, "offset") &&
		sfs_json_amount(first, "length") == base->size);
}

static bool list_only_grows(const struct sfs_strings *before, const json_object *list)
{
	struct sfs_map listed = { 0 };
	bool grows = true;

	SFS_JSON_EACH (path, list)
		sfs_map_mark(&listed, sfs_key(sfs_json_as_text(path)));
	SFS_EACH (path, before)
		grows = grows && (!list || sfs_map_find(&listed, sfs_key(*path)));
	sfs_map_release(&listed);
	return grows;
}

/* Whether `manifest` leaves all of `snapshot` in place. */
static bool only_grows(const struct sfs_kept_copy *snapshot, const json_object *manifest)
{
	SFS_JSON_EACH (entry, sfs_json_get(manifest, "files"))
		if (!file_only_grows(snapshot, entry))
			return false;
	return !(snapshot->index_entry && sfs_json_get(manifest, "index_entry")) &&
	       list_only_grows(&snapshot->side_files, sfs_json_get(manifest, "side_files")) &&
	       list_only_grows(&snapshot->borrowed, sfs_json_get(manifest, "borrowed"));
}

static bool apply(struct sfs_kept_copy *snapshot, const json_object *manifest)
{
	uint64_t stamp;

	if (!only_grows(snapshot, manifest))
		sfs_strings_add(&snapshot->rewritten, sfs_json_text(manifest, "after"));
	SFS_JSON_EACH (entry, sfs_json_get(manifest, "files"))
		if (!apply_file(snapshot, entry))
			return false;
	if (sfs_hex_parse(sfs_json_str(manifest, "stamp"), SFS_STAMP_DIGITS, &stamp))
		sfs_map_mark(&snapshot->stamps, stamp);
	if (sfs_json_get(manifest, "format"))
		snapshot->agent = sfs_agent_find(sfs_json_str(manifest, "format"));
	if (sfs_json_get(manifest, "path"))
		sfs_set_string(&snapshot->path, sfs_json_text(manifest, "path"));
	if (sfs_json_get(manifest, "index_entry"))
		sfs_set_string(&snapshot->index_entry, sfs_json_text(manifest, "index_entry"));
	return snapshot->agent && sfs_kept_copy_file(snapshot, snapshot->path) &&
	       take_list(&snapshot->side_files, snapshot, sfs_json_get(manifest, "side_files")) &&
	       take_list(&snapshot->borrowed, snapshot, sfs_json_get(manifest, "borrowed"));
}

static int load_manifest(json_object **out, const char *dir, struct sfs_str given)
{
	struct sfs_buf text = { 0 };
	struct sfs_word name;

	*out = NULL;
	if (!sfs_digest_parse(&name, given))
		return sfs_fail(EIO, "%s: a manifest's name is no digest", dir);

	int err = read_stored(&text, dir, name.text, ".json");

	if (!err && (!sfs_same(sfs_digest(sfs_buf_str(&text)).text, name.text) ||
		     sfs_json_parse(out, sfs_buf_str(&text))))
		err = damaged(dir, name.text, ".json");
	if (!err && sfs_json_int(*out, "sesfs") != SFS_KEPT_VERSION)
		err = sfs_fail(EPROTONOSUPPORT, "%s needs a later version of sesfs", dir);
	sfs_buf_release(&text);
	return err;
}

int sfs_kept_manifest_before(struct sfs_word *out, const char *dir, const char *name)
{
	json_object *manifest;
	const int err = load_manifest(&manifest, dir, sfs_str(name));

	*out = (struct sfs_word){ "" };
	sfs_digest_parse(out, sfs_json_str(manifest, "after"));
	json_object_put(manifest);
	return err;
}

static bool stores_segment(const json_object *manifest, const char *segment)
{
	SFS_JSON_EACH (entry, sfs_json_get(manifest, "files"))
		SFS_JSON_EACH (piece, sfs_json_get(entry, "pieces"))
			if (sfs_json_is(piece, "segment", segment))
				return true;
	return false;
}

struct sfs_word sfs_kept_manifest_without(const char *dir, struct sfs_word name,
					  const char *segment)
{
	for (bool is_passed = false; !is_passed && *name.text;) {
		json_object *manifest;
		const int err = load_manifest(&manifest, dir, sfs_str(name.text));

		is_passed = stores_segment(manifest, segment);
		if (err || !sfs_digest_parse(&name, sfs_json_str(manifest, "after")))
			name.text[0] = '\0';
		json_object_put(manifest);
	}
	return name;
}

int sfs_kept_copy_load(struct sfs_kept_copy *snapshot, const char *name)
{
	json_object *chain = json_object_new_array(); /* newest first */
	int err = 0;

	for (struct sfs_str next = sfs_str(name); !err && next.len;) {
		json_object *manifest;

		err = load_manifest(&manifest, snapshot->dir, next);
		sfs_json_push(chain, manifest);
		next = sfs_json_str(manifest, "after");
	}
	for (size_t i = sfs_json_count(chain); !err && i--;)
		if (!apply(snapshot, sfs_json_at(chain, i)))
			err = damaged(snapshot->dir, name, ".json, or one before it,");
	if (err)
		sfs_kept_copy_release(snapshot);
	else
		sfs_digest_parse(&snapshot->name, sfs_str(name));
	json_object_put(chain);
	return err;
}

void sfs_kept_copy_release(struct sfs_kept_copy *snapshot)
{
	SFS_EACH (file, &snapshot->files) {
		free(file->path);
		free(file->pieces.items);
	}
	free(snapshot->files.items);
	free(snapshot->path);
	free(snapshot->index_entry);
	free(snapshot->cause);
	sfs_strings_release(&snapshot->side_files);
	sfs_strings_release(&snapshot->borrowed);
	sfs_strings_release(&snapshot->rewritten);
	sfs_map_release(&snapshot->stamps);
	*snapshot = (struct sfs_kept_copy){ .dir = snapshot->dir };
}
