#include "core/session/kept.h"

#include <zstd.h>

#include "core/base/error.h"
#include "core/base/path.h"
#include "core/journal/entry.h"

enum {
	LEVEL = 6,
	SEGMENT_BYTES = 8 << 20,
	BLOCK_BYTES = 256, /* the shortest run worth taking from the earlier version */
	ANCHOR_BYTES = 64, /* of a block, by which it is looked up */
};

struct taker {
	const struct sfs_kept_copy *previous;
	const struct sfs_source *source;
	struct sfs_piece_reader reader;
	json_object *files;
	struct sfs_strings present;
	uint64_t last_size; /* of the file last taken */
	bool was_rewritten;
};

/* One file on its way in. */
struct intake {
	struct taker *taker;
	const struct sfs_input *file;
	uint64_t size;
	json_object *pieces;
};

static int store(const char *dir, const char *name, const char *ending, struct sfs_str bytes)
{
	char *path = sfs_sprintf("%s/%s%s", dir, name, ending);
	const int err = sfs_file_write(path, bytes, SFS_WRITE_DURABLE); /* over a damaged one too */

	free(path);
	return err;
}

static int store_segment(struct sfs_word *name, const char *dir, struct sfs_str bytes)
{
	const size_t room = ZSTD_compressBound(bytes.len);
	char *frame = sfs_resize(NULL, room, 1);
	const size_t len = ZSTD_compress(frame, room, bytes.data, bytes.len, LEVEL);

	*name = sfs_digest(bytes);

	const int err = ZSTD_isError(len)
				? sfs_fail(ENOMEM, "cannot compress: %s", ZSTD_getErrorName(len))
				: store(dir, name->text, ".zst", (struct sfs_str){ frame, len });

	free(frame);
	return err;
}

/* Without a segment, the bytes are those of the earlier version. */
static void add_piece(json_object *pieces, const char *segment, uint64_t offset, uint64_t length)
{
	if (!length)
		return;

	json_object *piece = json_object_new_object();

	sfs_json_set_text(piece, "segment", segment);
	if (offset)
		sfs_json_set(piece, "offset", json_object_new_uint64(offset));
	sfs_json_set(piece, "length", json_object_new_uint64(length));
	sfs_json_push(pieces, piece);
}

/* Stores the file from `offset` to its end. */
static int take_rest(struct intake *intake, uint64_t offset)
{
	struct sfs_buf bytes = { 0 };
	int err = 0;

	for (; !err && offset < intake->size; offset += bytes.len) {
		struct sfs_word name = { "" };

		sfs_buf_clear(&bytes);
		err = sfs_input_read_exactly(&bytes, intake->file, offset,
					     SFS_MIN(intake->size - offset, SEGMENT_BYTES));
		if (!err)
			err = store_segment(&name, intake->taker->reader.dir, sfs_buf_str(&bytes));
		add_piece(intake->pieces, name.text, 0, bytes.len);
	}
	sfs_buf_release(&bytes);
	return err;
}

/* A whole segment is known by its name, so a file that only grows needs none unpacked. */
static bool has_only_grown(struct intake *intake, const struct sfs_kept_file *base)
{
	struct sfs_buf bytes = { 0 };
	bool same = base->size <= intake->size;
	uint64_t offset = 0;

	for (size_t i = 0; same && i < base->pieces.count; i++) {
		const struct sfs_piece *piece = &base->pieces.items[i];
		struct sfs_str kept;

		sfs_buf_clear(&bytes);
		same = !sfs_input_read_exactly(&bytes, intake->file, offset, piece->length) &&
		       ((!piece->offset &&
			 sfs_same(sfs_digest(sfs_buf_str(&bytes)).text, piece->segment.text)) ||
			(!sfs_piece_read(&kept, &intake->taker->reader, piece) &&
			 sfs_str_equal(kept, sfs_buf_str(&bytes))));
		offset += piece->length;
	}
	sfs_buf_release(&bytes);
	return same;
}

/* A run that the earlier and the present version share. */
struct match {
	size_t old_at, new_at, len;
};

SFS_NAMED_ARRAY(matches, struct match);

static uint64_t anchor_at(struct sfs_str text, size_t at)
{
	return sfs_hash(0, (struct sfs_str){ text.data + at, ANCHOR_BYTES });
}

/* Grows `match` both ways, but not back past `floor` in the new text. */
static struct match widen(struct match match, struct sfs_str old, struct sfs_str new, size_t floor)
{
	while (match.old_at && match.new_at > floor &&
	       old.data[match.old_at - 1] == new.data[match.new_at - 1]) {
		match.old_at--;
		match.new_at--;
	}
	while (match.old_at + match.len < old.len &&
	       match.new_at + match.len < new.len &&old.data[match.old_at + match.len] ==
		       new.data[match.new_at + match.len])
		match.len++;
	return match;
}

static void find_matches(struct matches *out, struct sfs_str old, struct sfs_str new)
{
	struct sfs_map blocks = { 0 };
	size_t floor = 0;

	for (size_t at = 0; at + BLOCK_BYTES <= old.len; at += BLOCK_BYTES) {
		struct sfs_map_slot *slot = sfs_map_insert(&blocks, anchor_at(old, at));

		slot->number = slot->number ? slot->number : at + 1;
	}
	for (size_t at = 0; blocks.count && at + ANCHOR_BYTES <= new.len; at++) {
		const struct sfs_map_slot *slot = sfs_map_find(&blocks, anchor_at(new, at));
		const struct match match =
			slot ? widen((struct match){ slot->number - 1, at }, old, new, floor)
			     : (struct match){ 0 };

		if (match.len >= BLOCK_BYTES) {
			SFS_PUSH(out, match);
			floor = match.new_at + match.len;
			at = floor - 1;
		}
	}
	SFS_PUSH(out, ((struct match){ .new_at = new.len }));
	sfs_map_release(&blocks);
}

/* What lies between the matches goes into one segment. */
static int take_differences(struct intake *intake, struct sfs_str old, struct sfs_str new)
{
	struct matches matches = { 0 };
	struct sfs_word name = { "" };
	struct sfs_buf fresh = { 0 };
	size_t at = 0;
	size_t used = 0;

	find_matches(&matches, old, new);
	SFS_EACH (match, &matches) {
		sfs_buf_add(&fresh, new.data + at, match->new_at - at);
		at = match->new_at + match->len;
	}

	const int err =
		fresh.len ? store_segment(&name, intake->taker->reader.dir, sfs_buf_str(&fresh))
			  : 0;

	at = 0;
	SFS_EACH (match, &matches) {
		add_piece(intake->pieces, name.text, used, match->new_at - at);
		add_piece(intake->pieces, NULL, match->old_at, match->len);
		used += match->new_at - at;
		at = match->new_at + match->len;
	}
	sfs_buf_release(&fresh);
	free(matches.items);
	return err;
}

static int take_rewritten(struct intake *intake, const struct sfs_kept_file *base)
{
	struct sfs_buf old = { 0 };
	struct sfs_buf new = { 0 };
	const bool can_compare = SFS_MAX(base->size, intake->size) <= SFS_SEGMENT_MAX &&
				 !sfs_kept_file_read(&old, &intake->taker->reader, base);
	int err = can_compare ? sfs_input_read_exactly(&new, intake->file, 0, intake->size)
			      : take_rest(intake, 0);

	if (!err && can_compare)
		err = take_differences(intake, sfs_buf_str(&old), sfs_buf_str(&new));
	sfs_buf_release(&old);
	sfs_buf_release(&new);
	return err;
}

/* `was` is the name of its earlier version. */
static int take_open_file(struct taker *taker, const struct sfs_input *file, const char *name,
			  const char *was)
{
	const struct sfs_kept_file *base = sfs_kept_copy_file(taker->previous, was);
	const sfs_time modified = sfs_time_from_timespec(file->st.st_mtim);
	struct intake intake = { taker, file, (uint64_t)file->st.st_size };
	const bool has_grown = !base || has_only_grown(&intake, base);

	if (base && has_grown && base->size == intake.size && base->modified == modified &&
	    sfs_same(name, was))
		return 0;

	json_object *entry = json_object_new_object();

	intake.pieces = json_object_new_array();
	sfs_json_set_text(entry, "path", name);
	sfs_json_set_text(entry, "was", base && !sfs_same(name, was) ? was : NULL);
	sfs_json_set(entry, "size", json_object_new_uint64(intake.size));
	sfs_json_set_text(entry, "modified", sfs_time_text(modified).text);
	sfs_json_set(entry, "pieces", intake.pieces);
	sfs_json_push(taker->files, entry);
	if (!has_grown) {
		taker->was_rewritten = true;
		return take_rewritten(&intake, base);
	}
	add_piece(intake.pieces, NULL, 0, base ? base->size : 0);
	return take_rest(&intake, base ? base->size : 0);
}

static int take_file(struct taker *taker, const char *path, const char *was)
{
	const char *name = sfs_path_within(path, taker->source->root);
	struct sfs_input file;

	if (!name)
		return sfs_fail(EINVAL, "%s lies outside %s", path, taker->source->root);
	if (sfs_strings_have(&taker->present, name))
		return 0;

	int err = sfs_files_open(&file, taker->source->files, path);

	if (!err && (err = take_open_file(taker, &file, name, was ? was : name)))
		sfs_fail_within(err, "%s", path);
	taker->last_size = (uint64_t)file.st.st_size;
	sfs_input_close(&file);
	sfs_strings_add(&taker->present, name);
	return err;
}

/* A link that leads out of the agent's directory is no part of a session. */
static bool is_own_file(const struct sfs_source *source, const char *path)
{
	struct stat st;

	if (!sfs_path_within(path, source->root) || !sfs_files_have(source->files, path))
		return false;
	if (source->files || (!lstat(path, &st) && !S_ISLNK(st.st_mode)))
		return true;

	char *real = realpath(path, NULL);
	char *real_root = realpath(source->root, NULL);
	const bool is_own = real && real_root && sfs_path_within(real, real_root);

	free(real);
	free(real_root);
	return is_own;
}

/* Takes those of `paths` that exist, and lists them in the manifest if the list is not `before`. */
static int take_list(struct taker *taker, json_object *manifest, const char *key,
		     const struct sfs_strings *paths, const struct sfs_strings *before)
{
	struct sfs_strings names = { 0 };
	int err = 0;

	SFS_EACH (path, paths) {
		if (err || !is_own_file(taker->source, *path))
			continue;
		err = take_file(taker, *path, NULL);
		sfs_strings_add(&names, sfs_path_within(*path, taker->source->root));
	}

	bool same = names.count == before->count;

	for (size_t i = 0; i < before->count; i++) {
		same = same && sfs_same(names.items[i], before->items[i]);
		taker->was_rewritten |= !sfs_strings_have(&names, before->items[i]);
	}
	if (!same)
		sfs_json_set(manifest, key, sfs_json_new_strings(&names));
	sfs_strings_release(&names);
	return err;
}

static int store_manifest(struct sfs_word *name, const char *dir, const json_object *manifest)
{
	struct sfs_buf text = { 0 };

	sfs_json_add(&text, manifest);
	sfs_buf_putc(&text, '\n');
	*name = sfs_digest(sfs_buf_str(&text));

	const int err = store(dir, name->text, ".json", sfs_buf_str(&text));

	sfs_buf_release(&text);
	return err;
}

int sfs_kept_copy_take(struct sfs_taken *out, const struct sfs_kept_copy *previous,
		       const struct sfs_source *source, const struct sfs_strings *borrowed,
		       uint64_t stamp)
{
	const char *name = sfs_path_within(source->path, source->root);
	json_object *manifest = json_object_new_object();
	struct taker taker = { .previous = previous,
			       .source = source,
			       .reader = { .dir = previous->dir },
			       .files = json_object_new_array() };

	sfs_json_set(manifest, "sesfs", json_object_new_int(SFS_KEPT_VERSION));
	sfs_json_set_text(manifest, "after", previous->name.text);
	sfs_json_set_text(manifest, "stamp", sfs_hex(stamp, SFS_STAMP_DIGITS).text);
	if (source->agent != previous->agent)
		sfs_json_set_text(manifest, "format", source->agent->name);
	if (!sfs_same(name, previous->path))
		sfs_json_set_text(manifest, "path", name);
	if (source->index_entry && !sfs_same(source->index_entry, previous->index_entry)) {
		sfs_json_set_text(manifest, "index_entry", source->index_entry);
		taker.was_rewritten = previous->index_entry != NULL;
	}
	sfs_json_set(manifest, "files", taker.files);

	int err = take_file(&taker, source->path, previous->path);

	out->size = taker.last_size;
	if (!err)
		err = take_list(&taker, manifest, "side_files", &source->side_files,
				&previous->side_files);
	if (!err)
		err = take_list(&taker, manifest, "borrowed", borrowed, &previous->borrowed);
	if (!err)
		err = store_manifest(&out->name, previous->dir, manifest);
	out->was_rewritten = taker.was_rewritten;
	json_object_put(manifest);
	sfs_strings_release(&taker.present);
	sfs_buf_release(&taker.reader.bytes);
	return err;
}
