#include "core/changes/replay.h"

#include "core/message/place.h"

/* A file while the replay runs. */
struct file {
	struct sfs_replayed shown;
	struct sfs_file_version now; /* which a later reading of it may have brought up to date */
	const struct sfs_deed *deed; /* the last that changed it */
	size_t cursor;
	bool has_first;
};

struct replayer {
	char *top;
	struct sfs_map files;		  /* by name; each is owned */
	SFS_ARRAY(struct file *) touched; /* by the deed in hand */
};

static void set_version(struct sfs_file_version *out, enum sfs_knowledge state, struct sfs_str text)
{
	out->state = state;
	sfs_buf_clear(&out->text);
	sfs_buf_add_str(&out->text, text);
}

static void copy_version(struct sfs_file_version *out, const struct sfs_file_version *version)
{
	set_version(out, version->state, sfs_buf_str(&version->text));
}

static bool is_known(const struct sfs_file_version *version)
{
	return version->state >= SFS_ABSENT;
}

static struct file *file_at(struct replayer *self, const struct sfs_deed *deed, const char *path)
{
	char *place = sfs_place_of(deed->cwd, path);
	char *name = sfs_place_name(self->top, place);
	struct sfs_map_slot *slot = sfs_map_insert(&self->files, sfs_key(name));
	struct file *file = slot->pointer;

	if (!file) {
		slot->pointer = file = sfs_alloc(sizeof(*file));
		file->shown.name = sfs_strdup(name);
	}
	free(name);
	free(place);
	return file;
}

/* The record overrules the replay. */
static void start_again(struct file *file, enum sfs_knowledge state, struct sfs_str text)
{
	const bool is_same =
		file->now.state == state && sfs_str_equal(sfs_buf_str(&file->now.text), text);

	if (file->shown.edits && is_known(&file->now)) {
		file->shown.confirmed += is_same;
		file->shown.changed_outside += !is_same;
	}
	if (!is_same)
		set_version(&file->now, state, text);
}

static void note_existence(struct file *file)
{
	if (file->now.state == SFS_UNRECORDED || file->now.state == SFS_ABSENT)
		file->now.state = SFS_EXISTING;
}

static struct file *subject_of(struct replayer *self, const struct sfs_deed *deed,
			       const struct sfs_evidence *evidence)
{
	if (evidence->path.len)
		return file_at(self, deed, evidence->path.data);
	return file_at(self, deed, deed->read ? deed->read : deed->edits.items->path);
}

static void take_before(struct replayer *self, const struct sfs_deed *deed)
{
	for (size_t i = 0; deed->evidence && i < deed->evidence->count; i++) {
		const struct sfs_evidence *evidence = &deed->evidence->items[i];
		struct file *file = subject_of(self, deed, evidence);

		if (evidence->is_new)
			start_again(file, SFS_ABSENT, SFS_STR(""));
		else if (evidence->before.data)
			start_again(file, SFS_ESTABLISHED, evidence->before);
		else if (evidence->existed)
			note_existence(file);
	}
}

static void take_after(struct replayer *self, const struct sfs_deed *deed)
{
	for (size_t i = 0; deed->evidence && i < deed->evidence->count; i++) {
		const struct sfs_evidence *evidence = &deed->evidence->items[i];
		struct file *file = subject_of(self, deed, evidence);

		if (evidence->after.data && file->deed == deed)
			set_version(&file->now, SFS_ESTABLISHED, evidence->after);
	}
}

static struct file *touch(struct replayer *self, const struct sfs_deed *deed, const char *path)
{
	struct file *file = file_at(self, deed, path);

	if (file->deed == deed)
		return file;
	file->deed = deed;
	file->cursor = 0;
	if (!file->has_first)
		copy_version(&file->shown.first, &file->now);
	SFS_PUSH(&self->touched, file);
	return file;
}

static void lose(struct file *file, enum sfs_loss loss)
{
	if (is_known(&file->now) || loss == SFS_NOT_STATED)
		file->shown.loss = loss;
	set_version(&file->now, SFS_EXISTING, SFS_STR(""));
}

/* To look for nothing is how agents make a file, unless it is known to be there. */
static bool makes_file(const struct file *file, const struct sfs_edit *edit)
{
	if (edit->kind == SFS_EDIT_WRITE)
		return true;
	if (file->now.state == SFS_ABSENT)
		return !edit->old.len;
	return file->now.state == SFS_UNRECORDED && !edit->old.len && !edit->is_in_file &&
	       edit->kind != SFS_EDIT_APPEND;
}

static void apply(struct file *file, const struct sfs_edit *edit)
{
	if (edit->creates && !file->has_first && file->shown.first.state == SFS_UNRECORDED)
		file->shown.first.state = SFS_ABSENT;
	if (edit->kind == SFS_EDIT_DELETE)
		set_version(&file->now, SFS_ABSENT, SFS_STR(""));
	else if (edit->kind == SFS_EDIT_INSERT || edit->kind == SFS_EDIT_ALTER)
		lose(file, SFS_NOT_STATED);
	else if ((file->now.state == SFS_ESTABLISHED || makes_file(file, edit)) &&
		 sfs_edit_apply(&file->now.text, &file->cursor, edit))
		file->now.state = SFS_ESTABLISHED;
	else
		lose(file, SFS_DOES_NOT_FIT);
}

static void move(struct file *from, struct file *to)
{
	if (from == to)
		return;
	if (!to->has_first && to->shown.first.state == SFS_UNRECORDED)
		to->shown.first.state = SFS_ABSENT;
	copy_version(&to->now, &from->now);
	note_existence(to);
	to->shown.loss = from->shown.loss;
	set_version(&from->now, SFS_ABSENT, SFS_STR(""));
}

static void settle(struct file *file, const struct sfs_deed *deed)
{
	file->has_first |= is_known(&file->shown.first) || file->now.state == SFS_ESTABLISHED;
	file->shown.edits_before_first += !file->has_first;
	file->shown.edits++;
	file->shown.time = deed->time;
	copy_version(&file->shown.left, &file->now);
}

static void take_deed(struct replayer *self, const struct sfs_deed *deed)
{
	if (deed->read) {
		struct file *file = file_at(self, deed, deed->read);

		if (deed->read_text.len)
			start_again(file, SFS_ESTABLISHED, sfs_buf_str(&deed->read_text));
		take_before(self, deed);
		note_existence(file);
		return;
	}
	self->touched.count = 0;
	take_before(self, deed);
	SFS_EACH (edit, &deed->edits) {
		struct file *file = touch(self, deed, edit->path);

		if (edit->kind == SFS_EDIT_MOVE)
			move(file, touch(self, deed, edit->text.data));
		else
			apply(file, edit);
	}
	take_after(self, deed);
	SFS_EACH (file, &self->touched)
		settle(*file, deed);
}

static void count_unanswered(struct replayer *self, const struct sfs_deed *deed)
{
	SFS_EACH (edit, &deed->edits) {
		struct file *file = file_at(self, deed, edit->path);

		file->shown.unanswered += file->deed != deed;
		file->deed = deed;
	}
}

/* Shell commands can put a directory where a file was, or a file where a directory was. */
static void free_names(const struct replayer *self)
{
	SFS_MAP_EACH (slot, &self->files) {
		struct sfs_replayed *inner = &((struct file *)slot->pointer)->shown;

		for (const char *slash = inner->name;
		     sfs_is_written(inner) && (slash = strchr(slash, '/')); slash++) {
			struct file *outer = sfs_map_get(
				&self->files,
				sfs_hash(0, (struct sfs_str){ inner->name,
							      (size_t)(slash - inner->name) }));

			if (outer && sfs_is_written(&outer->shown)) {
				struct sfs_replayed *older =
					outer->shown.time > inner->time ? inner : &outer->shown;

				older->left.state = SFS_EXISTING;
				older->loss = SFS_NAME_TAKEN;
			}
		}
	}
}

static void release_replayed(struct sfs_replayed *file)
{
	free(file->name);
	sfs_buf_release(&file->first.text);
	sfs_buf_release(&file->left.text);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct sfs_replayed *)a)->name,
		      ((const struct sfs_replayed *)b)->name);
}

static struct sfs_replay *conclude(struct replayer *self)
{
	struct sfs_replay *replay = sfs_alloc(sizeof(*replay));

	atomic_init(&replay->owners, 1);
	free_names(self);
	SFS_MAP_EACH (slot, &self->files) {
		struct file *file = slot->pointer;

		if (file->shown.edits || file->shown.unanswered)
			SFS_PUSH(&replay->files, file->shown);
		else
			release_replayed(&file->shown);
		sfs_buf_release(&file->now.text);
	}
	SFS_SORT(&replay->files, compare_names);
	sfs_map_release_owned(&self->files);
	free(self->touched.items);
	free(self->top);
	return replay;
}

int sfs_replay_make(struct sfs_replay **out, struct sfs_card *card, const struct sfs_state *state,
		    struct sfs_position at)
{
	struct sfs_deeds deeds = { 0 };
	const int err = sfs_deeds_find(&deeds, card, state, at);

	*out = NULL;
	if (!err) {
		struct replayer replayer = { sfs_place_of(state->meta.cwd, "") };

		SFS_EACH (deed, &deeds)
			(deed->result ? take_deed : count_unanswered)(&replayer, deed);
		*out = conclude(&replayer);
	}
	sfs_deeds_release(&deeds);
	return err;
}

struct sfs_replay *sfs_replay_hold(struct sfs_replay *replay)
{
	atomic_fetch_add(&replay->owners, 1);
	return replay;
}

void sfs_replay_drop(struct sfs_replay *replay)
{
	if (!replay || atomic_fetch_sub(&replay->owners, 1) > 1)
		return;
	SFS_EACH (file, &replay->files)
		release_replayed(file);
	free(replay->files.items);
	free(replay);
}
