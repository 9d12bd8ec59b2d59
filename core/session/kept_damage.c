#include "core/session/kept_damage.h"

#include "core/base/error.h"
#include "core/base/path.h"

#define WRITTEN_OFF "lost"

static bool names(const struct sfs_problems *list, const char *path)
{
	SFS_EACH (problem, list)
		if (sfs_same(problem->path, path))
			return true;
	return false;
}

static void add_damage(struct sfs_problems *out, const char *dir, const char *name,
		       const char *ending, const char *cause)
{
	char *path = sfs_sprintf("%s/%s%s", dir, name, ending);

	if (!names(out, path))
		sfs_problems_add(out, path, 0, cause);
	free(path);
}

/* A chain whose manifests all read, but do not fit together, is blamed on its last. */
static void add_damaged_manifest(struct sfs_problems *out, const char *dir, const char *manifest,
				 int load_err)
{
	char *cause = sfs_strdup(sfs_error_text(load_err));
	struct sfs_word name = { "" };
	struct sfs_word before;
	int err = sfs_kept_manifest_before(&before, dir, manifest);

	while (!err && *before.text) {
		name = before;
		err = sfs_kept_manifest_before(&before, dir, name.text);
	}
	add_damage(out, dir, err && *name.text ? name.text : manifest, ".json", cause);
	free(cause);
}

static void add_damaged_segments(struct sfs_problems *out, struct sfs_piece_reader *reader,
				 const struct sfs_kept_file *file)
{
	SFS_EACH (piece, &file->pieces) {
		struct sfs_str bytes;
		const int err = sfs_piece_read(&bytes, reader, piece);

		if (!err)
			continue;

		char *cause =
			sfs_sprintf("%s; it holds bytes of %s", sfs_error_text(err), file->path);

		add_damage(out, reader->dir, piece->segment.text, ".zst", cause);
		free(cause);
	}
}

void sfs_kept_find_damage(struct sfs_problems *out, const char *dir, const char *manifest)
{
	struct sfs_kept_copy snapshot = { .dir = dir };
	struct sfs_piece_reader reader = { .dir = dir };
	const int err = sfs_kept_copy_load(&snapshot, manifest);

	if (err)
		add_damaged_manifest(out, dir, manifest, err);
	SFS_EACH (file, &snapshot.files)
		add_damaged_segments(out, &reader, file);
	sfs_buf_release(&reader.bytes);
	sfs_kept_copy_release(&snapshot);
}

static bool is_written_off(const struct sfs_ledger *ledger, const struct sfs_problem *damage)
{
	return sfs_ledger_register(ledger, WRITTEN_OFF, sfs_path_name(damage->path)) != NULL;
}

void sfs_change_write_off(struct sfs_change *change, const struct sfs_problem *damage)
{
	if (!is_written_off(&change->session->ledger, damage))
		sfs_change_set(change, WRITTEN_OFF, sfs_path_name(damage->path),
			       json_object_new_boolean(true));
}

void sfs_add_open_damage(struct sfs_problems *out, const struct sfs_problems *damage,
			 const struct sfs_ledger *ledger)
{
	SFS_EACH (problem, damage)
		if (!is_written_off(ledger, problem) && !names(out, problem->path))
			sfs_problems_add(out, problem->path, 0, problem->cause);
}

static struct sfs_word lost_segment_of(const struct sfs_kept_copy *snapshot, const char *path)
{
	const struct sfs_kept_file *file = sfs_kept_copy_file(snapshot, path);
	struct sfs_piece_reader reader = { .dir = snapshot->dir };
	struct sfs_word lost = { "" };
	struct sfs_str bytes;

	SFS_EACH (piece, &file->pieces)
		if (!*lost.text && sfs_piece_read(&bytes, &reader, piece))
			lost = piece->segment;
	sfs_buf_release(&reader.bytes);
	return lost;
}

bool sfs_kept_copy_is_sound(const struct sfs_kept_copy *snapshot)
{
	SFS_EACH (file, &snapshot->files)
		if (*lost_segment_of(snapshot, file->path).text)
			return false;
	return true;
}

struct sfs_word sfs_kept_copy_lost_segment(const struct sfs_kept_copy *snapshot)
{
	struct sfs_word lost = lost_segment_of(snapshot, snapshot->path);

	SFS_EACH (path, &snapshot->borrowed)
		if (!*lost.text)
			lost = lost_segment_of(snapshot, *path);
	return lost;
}

struct sfs_word sfs_kept_copy_drop_lost_side_files(struct sfs_kept_copy *snapshot)
{
	struct sfs_strings whole = { 0 };
	struct sfs_word any = { "" };

	SFS_EACH (path, &snapshot->side_files) {
		const struct sfs_word lost = lost_segment_of(snapshot, *path);

		if (*lost.text)
			any = lost;
		else
			sfs_strings_add(&whole, *path);
	}
	sfs_strings_release(&snapshot->side_files);
	snapshot->side_files = whole;
	return any;
}
