#include "core/base/json.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/base/utf8.h"

json_object *sfs_json_new_str(struct sfs_str text)
{
	json_object *value = json_object_new_string_len(text.len ? text.data : "", (int)text.len);

	if (!value)
		sfs_out_of_memory();
	return value;
}

json_object *sfs_json_copy(const json_object *value)
{
	json_object *copy = NULL;

	if (value && json_object_deep_copy((json_object *)value, &copy, NULL) < 0)
		sfs_out_of_memory();
	return copy;
}

void sfs_json_push(json_object *array, json_object *value)
{
	if (!array || json_object_array_add(array, value) < 0)
		sfs_out_of_memory();
}

json_object *sfs_json_new_strings(const struct sfs_strings *list)
{
	json_object *array = json_object_new_array();

	SFS_EACH (text, list)
		sfs_json_push(array, sfs_json_new_str(sfs_str(*text)));
	return array;
}

void sfs_json_set(json_object *object, const char *key, json_object *value)
{
	if (!object || json_object_object_add(object, key, value) < 0)
		sfs_out_of_memory();
}

void sfs_json_set_text(json_object *object, const char *key, const char *text)
{
	if (text && *text)
		sfs_json_set(object, key, sfs_json_new_str(sfs_str(text)));
}

static void add_escape(struct sfs_buf *out, int32_t character)
{
	static const char letters[] = {
		['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'
	};

	if ((size_t)character < sizeof(letters) && letters[character]) {
		const char escape[] = { '\\', letters[character] };

		sfs_buf_add(out, escape, sizeof(escape));
	} else {
		sfs_buf_printf(out, "\\u%04x", character < 0 ? 0xfffd : (unsigned)character);
	}
}

void sfs_json_add_str(struct sfs_buf *out, struct sfs_str text)
{
	size_t plain = 0;

	sfs_buf_putc(out, '"');
	while ((plain += sfs_unquoted_len(sfs_str_skip(text, plain))) < text.len) {
		struct sfs_str rest = sfs_str_skip(text, plain);
		const int32_t character = sfs_utf8_take(&rest);

		if (character >= 0xa0) {
			plain = text.len - rest.len;
			continue;
		}
		sfs_buf_add(out, text.data, plain);
		add_escape(out, character);
		text = rest;
		plain = 0;
	}
	sfs_buf_add_str(out, text);
	sfs_buf_putc(out, '"');
}

static void add_number(struct sfs_buf *out, double number)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", number);
	if (strtod(text, NULL) != number)
		snprintf(text, sizeof(text), "%.17g", number);
	sfs_buf_puts(out, isfinite(number) ? text : "null");
}

/* json-c also reads spellings that JSON forbids, such as -.5, 01.5 and 1.e3. */
static bool is_valid_spelling(struct sfs_str spelling)
{
	sfs_str_take(&spelling, "-");

	const size_t digits = sfs_str_span(spelling, SFS_DIGITS);
	const struct sfs_str rest = sfs_str_skip(spelling, digits);

	return digits && (digits == 1 || spelling.data[0] != '0') &&
	       (!sfs_str_starts(rest, ".") || isdigit((unsigned char)rest.data[1]));
}

static void add_scalar(struct sfs_buf *out, const json_object *value)
{
	if (sfs_json_is_string(value))
		sfs_json_add_str(out, sfs_json_as_str(value));
	else if (is_valid_spelling(sfs_json_spelling(value)))
		sfs_buf_add_str(out, sfs_json_spelling(value));
	else if (json_object_is_type(value, json_type_double))
		add_number(out, json_object_get_double(value));
	else if (json_object_is_type(value, json_type_boolean))
		sfs_buf_puts(out, json_object_get_boolean(value) ? "true" : "false");
	else if (!value)
		sfs_buf_puts(out, "null");
	else if (json_object_get_int64(value) < 0)
		sfs_buf_printf(out, "%" PRId64, json_object_get_int64(value));
	else
		sfs_buf_printf(out, "%" PRIu64, json_object_get_uint64(value));
}

/* Recursion is bounded by SFS_NESTING_MAX. json-c's own printer writes into the tree it prints. */
void sfs_json_add(struct sfs_buf *out, const json_object *value)
{
	const bool is_array = sfs_json_is_array(value);

	if (!is_array && !sfs_json_is_object(value)) {
		add_scalar(out, value);
		return;
	}
	sfs_buf_putc(out, is_array ? '[' : '{');
	for (size_t i = 0; i < sfs_json_count(value); i++) {
		sfs_json_add_comma(out);
		sfs_json_add(out, sfs_json_at(value, i));
	}
	SFS_JSON_MEMBERS (member, value) {
		sfs_json_add_key(out, sfs_json_key(member));
		sfs_json_add(out, sfs_json_value(member));
	}
	sfs_buf_putc(out, is_array ? ']' : '}');
}

char *sfs_json_print(const json_object *value)
{
	struct sfs_buf text = { 0 };

	sfs_json_add(&text, value);
	return sfs_buf_detach(&text);
}

static void add_break(struct sfs_buf *out, size_t depth)
{
	sfs_buf_putc(out, '\n');
	while (depth--)
		sfs_buf_puts(out, "  ");
}

/* Of a string, an empty object or array, or else one byte. */
static size_t token_len(struct sfs_str text)
{
	if (text.data[0] == '"')
		return sfs_json_quoted_len(text);
	return sfs_str_starts(text, "{}") || sfs_str_starts(text, "[]") ? 2 : 1;
}

void sfs_json_add_indented(struct sfs_buf *out, struct sfs_str compact)
{
	for (size_t depth = 0, len; compact.len; compact = sfs_str_skip(compact, len)) {
		const char c = compact.data[0];

		len = token_len(compact);
		if (c == '}' || c == ']')
			add_break(out, --depth);
		sfs_buf_add_str(out, sfs_str_head(compact, len));
		if (c == ':')
			sfs_buf_putc(out, ' ');
		else if (c == ',')
			add_break(out, depth);
		else if ((c == '{' || c == '[') && len == 1)
			add_break(out, ++depth);
	}
	sfs_buf_putc(out, '\n');
}

void sfs_json_add_pretty(struct sfs_buf *out, const json_object *value)
{
	char *compact = sfs_json_print(value);

	sfs_json_add_indented(out, sfs_str(compact));
	free(compact);
}

void sfs_json_add_comma(struct sfs_buf *out)
{
	if (out->len && !strchr("{[:\n", out->data[out->len - 1]))
		sfs_buf_putc(out, ',');
}

void sfs_json_add_key(struct sfs_buf *out, const char *key)
{
	sfs_json_add_comma(out);
	sfs_json_add_str(out, sfs_str(key));
	sfs_buf_putc(out, ':');
}

void sfs_json_put_str(struct sfs_buf *out, const char *key, struct sfs_str text)
{
	sfs_json_add_key(out, key);
	sfs_json_add_str(out, text);
}

void sfs_json_put_text(struct sfs_buf *out, const char *key, const char *text)
{
	if (text)
		sfs_json_put_str(out, key, sfs_str(text));
}

void sfs_json_put_int(struct sfs_buf *out, const char *key, int64_t number)
{
	sfs_json_add_key(out, key);
	sfs_buf_printf(out, "%" PRId64, number);
}

void sfs_json_put_number(struct sfs_buf *out, const char *key, double number)
{
	sfs_json_add_key(out, key);
	add_number(out, number);
}

void sfs_json_put_flag(struct sfs_buf *out, const char *key, bool flag)
{
	sfs_json_add_key(out, key);
	sfs_buf_puts(out, flag ? "true" : "false");
}
