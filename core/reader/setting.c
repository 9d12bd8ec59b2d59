#include "core/reader/setting.h"

#include <yaml.h>

#include "core/base/file.h"
#include "core/base/json.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"

enum {
	MERGES_MAX = 256 /* a YAML mapping can merge itself */
};

/* A file that cannot be read has no settings. */
static struct sfs_buf read_text(const char *path)
{
	struct sfs_buf bytes = { 0 };
	struct sfs_buf text = { 0 };

	if (!sfs_file_read(&bytes, path, SFS_MIB))
		sfs_utf8_from_file(&text, sfs_buf_str(&bytes));
	sfs_buf_release(&bytes);
	return text;
}

static char *toml_string(struct sfs_str text)
{
	json_object *quoted;
	struct sfs_str value = text;
	char *copy = NULL;

	if (sfs_str_starts(text, "\"") && !sfs_json_take(&quoted, &text)) {
		sfs_set_string(&copy, sfs_json_as_text(quoted));
		json_object_put(quoted);
		return copy;
	}
	if (sfs_str_take(&text, "'"))
		sfs_str_split(&text, '\'', &value);
	else
		for (size_t i = text.len; i--;)
			if (text.data[i] == '#' && (!i || strchr(" \t", text.data[i - 1])))
				value = sfs_str_trim(sfs_str_head(text, i));
	return value.len ? sfs_strndup(value.data, value.len) : NULL;
}

static char *toml_find(struct sfs_str text, const char *table, const char *key)
{
	bool in_table = !table;

	for (struct sfs_str line, name; sfs_str_split(&text, '\n', &line);) {
		line = sfs_str_trim(line);
		if (sfs_str_take(&line, "[")) {
			in_table = table && sfs_str_split(&line, ']', &name) &&
				   sfs_str_is(sfs_str_trim(name), table);
			continue;
		}
		if (!in_table && !(table && sfs_str_take(&line, table) && sfs_str_take(&line, ".")))
			continue;
		if (!sfs_str_take(&line, key))
			continue;
		line = sfs_str_trim(line);
		if (sfs_str_take(&line, "="))
			return toml_string(sfs_str_trim(line));
	}
	return NULL;
}

char *sfs_toml_setting(const char *path, const char *table, const char *key)
{
	struct sfs_buf text = read_text(path);
	char *value = toml_find(sfs_buf_str(&text), table, key);

	sfs_buf_release(&text);
	return value;
}

/* Empty unless `node` is a scalar other than null. */
static struct sfs_str yaml_text(const yaml_node_t *node)
{
	if (!node || node->type != YAML_SCALAR_NODE)
		return SFS_STR("");

	const struct sfs_str text = { (const char *)node->data.scalar.value,
				      node->data.scalar.length };
	const bool is_null = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
			     (sfs_str_is(text, "~") || sfs_str_is_nocase(text, "null"));

	return is_null ? SFS_STR("") : text;
}

/* The value of `key` in the mapping `node`, or else in the mappings that it merges with `<<`. */
static const yaml_node_t *yaml_member(yaml_document_t *document, const yaml_node_t *node,
				      struct sfs_str key, int *merges_left)
{
	const yaml_node_t *merged = NULL;

	if (!node || node->type != YAML_MAPPING_NODE)
		return NULL;
	for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
	     pair < node->data.mapping.pairs.top; pair++) {
		const struct sfs_str name = yaml_text(yaml_document_get_node(document, pair->key));
		const yaml_node_t *value = yaml_document_get_node(document, pair->value);

		if (sfs_str_equal(name, key))
			return value;
		if (merged || !sfs_str_is(name, "<<"))
			continue;

		const bool is_list = value->type == YAML_SEQUENCE_NODE;
		const int *at = is_list ? value->data.sequence.items.start : &pair->value;
		const int *end = is_list ? value->data.sequence.items.top : at + 1;

		while (!merged && at < end && (*merges_left)-- > 0)
			merged = yaml_member(document, yaml_document_get_node(document, *at++), key,
					     merges_left);
	}
	return merged;
}

char *sfs_yaml_find(struct sfs_str text, const char *key)
{
	yaml_parser_t parser;
	yaml_document_t document;
	char *value = NULL;

	if (!yaml_parser_initialize(&parser))
		sfs_out_of_memory();
	yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.len);
	if (yaml_parser_load(&parser, &document)) {
		const yaml_node_t *node = yaml_document_get_root_node(&document);
		int merges_left = MERGES_MAX;

		for (struct sfs_str rest = sfs_str(key), name; sfs_str_split(&rest, '.', &name);)
			node = yaml_member(&document, node, name, &merges_left);
		sfs_set_string(&value, yaml_text(node).data);
		yaml_document_delete(&document);
	}
	yaml_parser_delete(&parser);
	return value;
}

char *sfs_yaml_setting(const char *path, const char *key)
{
	struct sfs_buf text = read_text(path);
	char *value = sfs_yaml_find(sfs_buf_str(&text), key);

	sfs_buf_release(&text);
	return value;
}
