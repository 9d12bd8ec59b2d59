#include "core/message/meta.h"

enum {
	ID_MAX = 100,
};

#define FIELD(name)                                    \
	{                                              \
#name, offsetof(struct sfs_meta, name) \
	}

struct field {
	const char *key;
	size_t offset;
};

static const struct field texts[] = {
	FIELD(id),	     FIELD(name),	 FIELD(title),	     FIELD(agent),
	FIELD(source),	     FIELD(cwd),	 FIELD(git_branch),  FIELD(git_commit),
	FIELD(user),	     FIELD(model),	 FIELD(provider),    FIELD(parent),
	FIELD(root),	     FIELD(forked_from), FIELD(fork_reason), FIELD(kind),
	FIELD(first_prompt), FIELD(preview),	 FIELD(topic),	     FIELD(native_id),
	FIELD(resume_dir),
};

static const struct field flags[] = { FIELD(subagent), FIELD(pinned), FIELD(hidden) };

/* Everything from `created` on is plain data, and is copied and packed as such. */
#define PLAIN_SIZE (sizeof(struct sfs_meta) - offsetof(struct sfs_meta, created))

static char **text_slot(struct sfs_meta *meta, const struct field *field)
{
	return (char **)((char *)meta + field->offset);
}

static const char *text_of(const struct sfs_meta *meta, const struct field *field)
{
	return *(char *const *)((const char *)meta + field->offset);
}

void sfs_meta_copy(struct sfs_meta *out, const struct sfs_meta *meta)
{
	*out = *meta;
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		*text_slot(out, &texts[i]) = sfs_strdup(text_of(meta, &texts[i]));
	out->tags = (struct sfs_strings){ 0 };
	sfs_strings_add_all(&out->tags, &meta->tags);
	out->activity = (struct sfs_activity){ 0 };
	sfs_activity_add_all(&out->activity, &meta->activity);
	sfs_effects_copy(&out->effects, &meta->effects);
}

void sfs_meta_release(struct sfs_meta *meta)
{
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		free(*text_slot(meta, &texts[i]));
	sfs_strings_release(&meta->tags);
	free(meta->activity.items);
	sfs_effects_release(&meta->effects);
	memset(meta, 0, sizeof(*meta));
}

json_object *sfs_meta_to_json(const struct sfs_meta *meta)
{
	json_object *object = json_object_new_object();

	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		sfs_json_set_text(object, texts[i].key, text_of(meta, &texts[i]));
	if (meta->created)
		sfs_json_set_text(object, "created", sfs_time_text(meta->created).text);
	if (meta->tags.count)
		sfs_json_set(object, "tags", sfs_json_new_strings(&meta->tags));
	for (size_t i = 0; i < SFS_COUNT(flags); i++)
		if (*(const bool *)((const char *)meta + flags[i].offset))
			sfs_json_set(object, flags[i].key, json_object_new_boolean(true));
	return object;
}

void sfs_meta_set(struct sfs_meta *meta, const char *key, const json_object *value)
{
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		if (sfs_same(key, texts[i].key))
			sfs_set_string(text_slot(meta, &texts[i]), sfs_json_as_str(value).data);
	for (size_t i = 0; i < SFS_COUNT(flags); i++)
		if (sfs_same(key, flags[i].key))
			*(bool *)((char *)meta + flags[i].offset) = json_object_get_boolean(value);
	if (sfs_same(key, "created"))
		meta->created = sfs_time_parse(sfs_json_as_str(value));
	if (!sfs_same(key, "tags"))
		return;
	sfs_strings_release(&meta->tags);
	SFS_JSON_EACH (tag, value)
		if (*sfs_json_as_text(tag))
			sfs_strings_add_once(&meta->tags, sfs_json_as_text(tag));
}

void sfs_meta_pack(struct sfs_buf *out, const struct sfs_meta *meta)
{
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		sfs_pack_str(out, sfs_str(text_of(meta, &texts[i])));
	sfs_pack_strings(out, &meta->tags);
	sfs_activity_pack(out, &meta->activity);
	sfs_effects_pack(out, &meta->effects);
	sfs_pack_object(out, (const char *)meta + offsetof(struct sfs_meta, created), PLAIN_SIZE);
}

void sfs_meta_unpack(struct sfs_meta *out, struct sfs_unpacker *in)
{
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		sfs_set_string(text_slot(out, &texts[i]), sfs_unpack_str(in).data);
	sfs_unpack_strings(in, &out->tags);
	sfs_activity_unpack(&out->activity, in);
	sfs_effects_unpack(&out->effects, in);
	sfs_unpack_object(in, (char *)out + offsetof(struct sfs_meta, created), PLAIN_SIZE);
}

const char *sfs_meta_label(const struct sfs_meta *meta)
{
	if (meta->title || meta->preview)
		return meta->title ? meta->title : meta->preview;
	return meta->first_prompt ? meta->first_prompt : meta->topic ? meta->topic : "untitled";
}

/* How much of the start of an id is fit for a file name. */
static size_t fit_len(const char *id)
{
	return id[0] == '.' ? 0 : strspn(id, SFS_LETTERS SFS_DIGITS "-_.");
}

char *sfs_session_id(const char *native)
{
	if (sfs_is_session_id(native))
		return sfs_strdup(native);
	return sfs_sprintf("%.*s_%s", (int)SFS_MIN(fit_len(native), ID_MAX / 2), native,
			   sfs_hex(sfs_hash(0, sfs_str(native)), 16).text);
}

bool sfs_is_session_id(const char *name)
{
	const size_t len = fit_len(name);

	return len && len <= ID_MAX && !name[len];
}
