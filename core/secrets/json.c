/* Masking JSON, so that it stays JSON. */
#include "core/secrets/private.h"

enum {
	CONTEXT_MAX = 200
};

/*
 * A string in JSON is known for a secret by its key, or by the strings before it in a command's
 * arguments. So it is searched as it would stand in text: between `before` and `after`.
 */
struct context {
	struct sfs_str before, after;
};

static bool mask_leaf(json_object *value, struct context context, const struct sfs_mask *mask,
		      struct sfs_findings *found)
{
	const struct sfs_str own = sfs_json_as_str(value);
	struct sfs_buf whole = { 0 };
	struct sfs_buf text = { 0 };

	if (own.len > CONTEXT_MAX && sfs_str_contains(own, "\n"))
		context = (struct context){ 0 };
	sfs_buf_add_str(&whole, context.before);
	sfs_buf_add_str(&whole, own);
	sfs_buf_add_str(&whole, context.after);
	sfs_buf_add_str(&text, own);

	struct sfs_searched searched = sfs_mask_search(sfs_buf_str(&whole), mask);

	/* The context may hide what the string is alone, as from a pattern that starts with ^. */
	const bool in_context = searched.matches.count || !context.before.len;
	bool changed =
		in_context && sfs_mask_part(&text, context.before.len, &searched, mask, found);

	if (context.before.len)
		changed |= sfs_mask_text(&text, mask, found);
	if (changed)
		json_object_set_string_len(value, text.data, (int)text.len);
	free(searched.matches.items);
	sfs_buf_release(&whole);
	sfs_buf_release(&text);
	return changed;
}

/* An array may be the lines of a file, and a private key has many. */
static bool mask_lines(json_object *array, const struct sfs_mask *mask, struct sfs_findings *found)
{
	struct sfs_buf whole = { 0 };
	size_t at = 0;

	SFS_JSON_EACH (element, array) {
		sfs_buf_add_str(&whole, sfs_json_as_str(element));
		sfs_buf_putc(&whole, '\n');
	}

	const struct sfs_searched all = sfs_mask_search(sfs_buf_str(&whole), mask);
	struct sfs_searched rest = all; /* with the matches that reach beyond `at` */
	bool changed = false;

	SFS_JSON_EACH (element, array) {
		const struct sfs_str own = sfs_json_as_str(element);
		const size_t next = at + own.len + 1;
		struct sfs_buf line = { 0 };

		sfs_buf_add_str(&line, own);
		if (sfs_mask_part(&line, at, &rest, mask, NULL)) {
			json_object_set_string_len(element, line.data, (int)line.len);
			changed = true;
		}
		at = next;
		for (; rest.matches.count && rest.matches.items->span.end <= at;
		     rest.matches.count--)
			rest.matches.items++;
		sfs_buf_release(&line);
	}
	SFS_EACH (match, &all.matches)
		if (found)
			sfs_note_finding(found, match->kind,
					 sfs_str_skip(sfs_str_head(all.whole, match->span.end),
						      match->span.start));
	free(all.matches.items);
	sfs_buf_release(&whole);
	return changed;
}

static bool mask_value(json_object *value, struct context context, const struct sfs_mask *mask,
		       struct sfs_findings *found);

static bool mask_elements(json_object *array, struct context context, const struct sfs_mask *mask,
			  struct sfs_findings *found)
{
	struct sfs_buf words = { 0 };
	bool changed = mask_lines(array, mask, found);

	SFS_JSON_EACH (element, array) {
		if (words.len)
			context = (struct context){ sfs_buf_str(&words) };
		changed |= mask_value(element, context, mask, found);
		if (words.len > CONTEXT_MAX)
			sfs_buf_drop_front(&words, words.len - CONTEXT_MAX);
		if (sfs_json_is_string(element)) {
			sfs_buf_add_str(&words,
					sfs_str_head(sfs_json_as_str(element), CONTEXT_MAX));
			sfs_buf_putc(&words, ' ');
		}
	}
	sfs_buf_release(&words);
	return changed;
}

/* A password of digits may be written as a number. Masked, it is a string. */
static bool mask_member(json_object *object, const char *key, struct context context,
			const struct sfs_mask *mask, struct sfs_findings *found)
{
	json_object *value = sfs_json_get(object, key);

	if (!json_object_is_type(value, json_type_int))
		return mask_value(value, context, mask, found);

	json_object *digits = json_object_new_string(json_object_get_string(value));
	const bool changed = mask_leaf(digits, context, mask, found);

	if (changed)
		json_object_object_add(object, key, json_object_get(digits));
	json_object_put(digits);
	return changed;
}

/* Two keys may be masked alike, and then the later has its place among the masked keys too. */
static char *unused_key(const json_object *object, const char *masked, size_t place)
{
	return json_object_object_get_ex(object, masked, NULL)
		       ? sfs_sprintf("%s %zu", masked, place + 1)
		       : sfs_strdup(masked);
}

static bool mask_members(json_object *object, const struct sfs_mask *mask,
			 struct sfs_findings *found)
{
	struct sfs_strings renames = { 0 }; /* old and new keys, in turn */
	struct sfs_buf before = { 0 };
	bool changed = false;

	SFS_JSON_MEMBERS (member, object) {
		const char *text = sfs_json_as_text(sfs_json_value(member));
		const char *quote = !strchr(text, '"') ? "\"" : strchr(text, '\'') ? "`" : "'";
		char *key = sfs_strdup(sfs_json_key(member));

		sfs_buf_clear(&before);
		sfs_buf_printf(&before, "\"%s\": %s", key, quote);
		changed |= mask_member(object, key,
				       (struct context){ sfs_buf_str(&before), sfs_str(quote) },
				       mask, found);
		if (sfs_mask_string(&key, mask, found)) {
			sfs_strings_add(&renames, sfs_json_key(member));
			sfs_strings_add(&renames, key);
		}
		free(key);
	}
	for (size_t i = 0; i < renames.count; i += 2) {
		json_object *value = json_object_get(sfs_json_get(object, renames.items[i]));
		char *key = unused_key(object, renames.items[i + 1], i / 2);

		json_object_object_del(object, renames.items[i]);
		json_object_object_add(object, key, value);
		free(key);
		changed = true;
	}
	sfs_strings_release(&renames);
	sfs_buf_release(&before);
	return changed;
}

static bool mask_value(json_object *value, struct context context, const struct sfs_mask *mask,
		       struct sfs_findings *found)
{
	if (sfs_json_is_string(value))
		return mask_leaf(value, context, mask, found);
	return sfs_json_is_array(value) ? mask_elements(value, context, mask, found)
					: mask_members(value, mask, found);
}

bool sfs_mask_json(char **text, const struct sfs_mask *mask, struct sfs_findings *found)
{
	json_object *value;

	if (!*text || sfs_json_parse(&value, sfs_str(*text)))
		return sfs_mask_string(text, mask, found);

	const bool changed = mask_value(value, (struct context){ 0 }, mask, found);

	if (changed) {
		free(*text);
		*text = sfs_json_print(value);
	}
	json_object_put(value);
	return changed;
}
