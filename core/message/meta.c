#include "core/message/meta.h"

#include <utf8proc.h>

#include "core/base/utf8.h"

enum {
	PROMPT_COLUMNS = 120,
	PROMPT_BYTES = 1024,
	NAME_WORDS = 6,
	NAME_CHARACTERS = 40,
	SUFFIX_DIGITS = 8,
	UUID_LEN = 36,
	UUID_VERSION_AT = 14,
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
	FIELD(first_prompt), FIELD(preview),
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
}

void sfs_meta_release(struct sfs_meta *meta)
{
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		free(*text_slot(meta, &texts[i]));
	sfs_strings_release(&meta->tags);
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
	sfs_pack_object(out, (const char *)meta + offsetof(struct sfs_meta, created), PLAIN_SIZE);
}

void sfs_meta_unpack(struct sfs_meta *out, struct sfs_unpacker *in)
{
	for (size_t i = 0; i < SFS_COUNT(texts); i++)
		sfs_set_string(text_slot(out, &texts[i]), sfs_unpack_str(in).data);
	sfs_unpack_strings(in, &out->tags);
	sfs_unpack_object(in, (char *)out + offsetof(struct sfs_meta, created), PLAIN_SIZE);
}

/* "/model opus", but not "/usr/bin/cc fails". */
static bool is_slash_command(struct sfs_str text)
{
	if (!sfs_str_take(&text, "/"))
		return false;
	for (size_t i = 0; i < text.len && text.data[i] != ' ' && text.data[i] != '\n'; i++)
		if (text.data[i] == '/')
			return false;
	return true;
}

void sfs_meta_note_prompt(struct sfs_meta *meta, const struct sfs_message *message)
{
	if (meta->first_prompt || message->role != SFS_USER || message->kind != SFS_PLAIN)
		return;

	const struct sfs_str text = sfs_str_trim(sfs_buf_str(&message->content));
	struct sfs_buf line = { 0 };

	if (!text.len || is_slash_command(text))
		return;
	sfs_utf8_add_line(&line, sfs_utf8_clip(text, PROMPT_BYTES), PROMPT_COLUMNS);
	meta->first_prompt = sfs_buf_detach(&line);
}

const char *sfs_meta_label(const struct sfs_meta *meta)
{
	if (meta->title || meta->preview)
		return meta->title ? meta->title : meta->preview;
	return meta->first_prompt ? meta->first_prompt : "untitled";
}

static bool is_word_character(int32_t character)
{
	const utf8proc_category_t category = utf8proc_category(character);

	/* Letters, marks and numbers are adjacent in the enumeration. */
	return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

/* Adds "-word" for each of the first words. */
static void add_words(struct sfs_buf *name, struct sfs_str text)
{
	size_t words = 0;
	size_t characters = 0;
	size_t word_start = 0;
	bool in_word = false;

	while (text.len) {
		const int32_t character = sfs_utf8_take(&text);

		if (character == '\'' || character == 0x2019)
			continue;
		if (character < 0 || !is_word_character(character)) {
			in_word = false;
			continue;
		}
		if (!in_word) {
			if (++words > NAME_WORDS)
				return;
			word_start = name->len;
			sfs_buf_putc(name, '-');
			in_word = true;
		}
		if (++characters + words > NAME_CHARACTERS) {
			if (words > 1)
				sfs_buf_set_len(name, word_start);
			return;
		}
		sfs_utf8_add(name, utf8proc_tolower(character));
	}
}

/* Part of the id where a part is random, so that people can match the two; else a hash of it. */
static struct sfs_word name_suffix(struct sfs_str id)
{
	const bool is_uuid = id.len == UUID_LEN && id.data[SUFFIX_DIGITS] == '-';
	const bool starts_with_time =
		is_uuid && id.data[UUID_VERSION_AT] == '7' && id.data[0] == '0';
	const struct sfs_str part = starts_with_time ? sfs_str_skip(id, id.len - SUFFIX_DIGITS)
						     : sfs_str_head(id, SUFFIX_DIGITS);
	uint64_t digits;

	if (!is_uuid || !sfs_hex_parse(part, SUFFIX_DIGITS, &digits))
		digits = sfs_hash(0, id);
	return sfs_hex(digits, SUFFIX_DIGITS);
}

char *sfs_meta_default_name(const struct sfs_meta *meta)
{
	struct sfs_buf name = { 0 };

	sfs_buf_puts(&name, sfs_time_date(meta->created).text);

	const size_t date_len = name.len;

	add_words(&name, sfs_str(meta->first_prompt));
	sfs_buf_printf(&name, "%s-%s", name.len == date_len ? "-untitled" : "",
		       name_suffix(sfs_str(meta->id)).text);
	return sfs_buf_detach(&name);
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
