#include "core/base/json.h"

/* The length of the string that `text` starts with, quotes included. */
static size_t string_len(struct sfs_str text)
{
	size_t len = 1;

	while (len < text.len && text.data[len] != '"')
		len += text.data[len] == '\\' ? 2 : 1;
	return SFS_MIN(len + 1, text.len);
}

static size_t value_len(struct sfs_str text)
{
	size_t depth = 0;
	size_t len = 0;

	while (len < text.len) {
		const char c = text.data[len];

		if (!depth && (c == ',' || c == '}'))
			break;
		if (c == '{' || c == '[')
			depth++;
		else if (depth && (c == '}' || c == ']'))
			depth--;
		len += c == '"' ? string_len(sfs_str_skip(text, len)) : 1;
	}
	return len;
}

bool sfs_json_take_raw_member(struct sfs_str *text, struct sfs_str *key, struct sfs_str *value)
{
	struct sfs_str rest = sfs_str_trim(*text);

	if (!sfs_str_take(&rest, "{") && !sfs_str_take(&rest, ","))
		return false;
	rest = sfs_str_trim(rest);
	if (!sfs_str_starts(rest, "\""))
		return false;
	*key = sfs_str_head(rest, string_len(rest));
	rest = sfs_str_trim(sfs_str_skip(rest, key->len));
	if (!sfs_str_take(&rest, ":"))
		return false;
	*value = sfs_str_head(rest, value_len(rest));
	*text = sfs_str_skip(rest, value->len);
	*value = sfs_str_trim(*value);
	return true;
}

struct sfs_str sfs_json_raw_get(struct sfs_str object, const char *key)
{
	struct sfs_str found = { 0 };

	for (struct sfs_str name, value; sfs_json_take_raw_member(&object, &name, &value);)
		if (sfs_str_take(&name, "\"") && sfs_str_take(&name, key) && sfs_str_is(name, "\""))
			found = value;
	return found;
}

static size_t take_digits(struct sfs_str *text)
{
	size_t count = 0;

	while (count < text->len && text->data[count] >= '0' && text->data[count] <= '9')
		count++;
	*text = sfs_str_skip(*text, count);
	return count;
}

static bool take_strict_number(struct sfs_str *text)
{
	sfs_str_take(text, "-");

	const bool leading_zero = sfs_str_starts(*text, "0");
	const size_t digits = take_digits(text);

	if (!digits || (leading_zero && digits > 1) ||
	    (sfs_str_take(text, ".") && !take_digits(text)))
		return false;
	if (!sfs_str_take(text, "e") && !sfs_str_take(text, "E"))
		return true;
	if (!sfs_str_take(text, "+"))
		sfs_str_take(text, "-");
	return take_digits(text) > 0;
}

static bool take_strict_string(struct sfs_str *text)
{
	const size_t len = string_len(*text);

	for (size_t i = 0; i < len; i++)
		if ((unsigned char)text->data[i] < ' ')
			return false;
	*text = sfs_str_skip(*text, len);
	return true;
}

bool sfs_json_is_strict(struct sfs_str text)
{
	bool strict = text.len > 0;

	while (strict && text.len) {
		if (text.data[0] == '"')
			strict = take_strict_string(&text);
		else if (text.data[0] && strchr("{}[]:, ", text.data[0]))
			text = sfs_str_skip(text, 1);
		else
			strict = sfs_str_take(&text, "true") || sfs_str_take(&text, "false") ||
				 sfs_str_take(&text, "null") || take_strict_number(&text);
	}
	return strict;
}
