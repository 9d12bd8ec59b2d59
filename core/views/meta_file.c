#include "core/views/meta_file.h"

#include "core/base/error.h"
#include "core/base/json_template.h"
#include "core/context/context.h"
#include "core/message/message_json.h"
#include "core/message/place.h"

static const struct editable {
	const char *key;
	json_type type;
	const char *expected;
} editable[] = {
	{ "title", json_type_string, "a string" },
	{ "cwd", json_type_string, "a string" },
	{ "kind", json_type_string, "a string" },
	{ "tags", json_type_array, "a list of strings" },
	{ "pinned", json_type_boolean, "true or false" },
	{ "hidden", json_type_boolean, "true or false" },
};

static void put_list(struct sfs_buf *out, const char *key, const struct sfs_strings *list)
{
	sfs_json_add_key(out, key);
	sfs_buf_putc(out, '[');
	SFS_EACH (text, list)
		sfs_json_printf(out, "%s", *text);
	sfs_buf_putc(out, ']');
}

void sfs_meta_put_summary(struct sfs_buf *out, const struct sfs_meta *meta)
{
	sfs_json_put_text(out, "id", meta->id);
	sfs_json_put_text(out, "name", meta->name);
	sfs_json_put_text(out, "title", meta->title);
	sfs_json_put_text(out, "agent", meta->agent);
	sfs_json_put_text(out, "source", meta->source);
	sfs_json_put_text(out, "cwd", meta->cwd);
	sfs_json_put_text(out, "git_branch", meta->git_branch);
	sfs_json_put_text(out, "git_commit", meta->git_commit);
	sfs_json_put_text(out, "user", meta->user);
	sfs_json_put_text(out, "model", meta->model);
	sfs_json_put_text(out, "provider", meta->provider);
	sfs_json_put_text(out, "created", sfs_time_text(meta->created).text);
	sfs_json_put_text(out, "updated", sfs_time_text(meta->updated).text);
	sfs_json_put_int(out, "messages", meta->messages);
	sfs_usage_put(out, &meta->usage);
	sfs_json_put_text(out, "parent", meta->parent);
	sfs_json_put_text(out, "root", meta->root);
	sfs_json_put_text(out, "forked_from", meta->forked_from);
	sfs_json_put_text(out, "fork_reason", meta->fork_reason);
	sfs_json_put_text(out, "kind", meta->kind);
	put_list(out, "tags", &meta->tags);
	sfs_json_put_flag(out, "pinned", meta->pinned);
	sfs_json_put_flag(out, "hidden", meta->hidden);
}

/* Whether the last prompt still waits for an answer: a reply that is not just a call. */
static bool is_open(const struct sfs_node *node)
{
	for (; node; node = node->parent) {
		if (node->item.kind != SFS_PLAIN || node->item.role == SFS_SYSTEM)
			continue;
		return node->item.role != SFS_ASSISTANT || (node->item.flags & SFS_ITEM_HAS_CALLS);
	}
	return false;
}

static void put_effects(struct sfs_buf *out, const struct sfs_meta *meta)
{
	char *top = sfs_place_of(meta->cwd, "");
	struct sfs_strings files = { 0 };
	struct sfs_strings commits = { 0 };
	struct sfs_map listed = { 0 };

	SFS_EACH (path, &meta->effects.files) {
		char *place = sfs_place_of(meta->cwd, *path);

		if (sfs_map_mark(&listed, sfs_key(place)))
			sfs_strings_adopt(&files, sfs_place_name(top, place));
		free(place);
	}
	SFS_EACH (commit, &meta->effects.commits)
		sfs_strings_add(&commits, commit->sha);
	sfs_strings_sort(&files);
	put_list(out, "files", &files);
	put_list(out, "commits", &commits);
	put_list(out, "pull_requests", &meta->effects.pull_requests);
	sfs_map_release(&listed);
	sfs_strings_release(&commits);
	sfs_strings_release(&files);
	free(top);
}

int sfs_meta_file_render(struct sfs_buf *out, const struct sfs_state *state)
{
	const struct sfs_node *tip = state->current->tip;
	const uint64_t tokens = sfs_path_total(tip, SFS_TOKENS);
	struct sfs_context context;
	struct sfs_buf compact = { 0 };
	const int err = sfs_context_find(&context, state->graph, tip);

	sfs_buf_putc(&compact, '{');
	sfs_meta_put_summary(&compact, &state->meta);
	sfs_json_put_int(&compact, "tokens", (int64_t)tokens);
	sfs_json_put_int(&compact, "context_tokens", (int64_t)sfs_context_tokens(&context));
	sfs_json_put_flag(&compact, "open", is_open(tip));
	sfs_json_put_text(&compact, "current", state->current->name);
	sfs_json_put_flag(&compact, "kept", state->meta.kept);
	put_effects(&compact, &state->meta);
	sfs_buf_putc(&compact, '}');
	sfs_context_release(&context);
	if (!err)
		sfs_json_add_indented(out, sfs_buf_str(&compact));
	sfs_buf_release(&compact);
	return err;
}

static int check_field(const struct editable *field, const json_object *value)
{
	if (value && !json_object_is_type(value, field->type))
		return sfs_fail(EINVAL, "\"%s\" must be %s", field->key, field->expected);
	if (sfs_json_as_str(value).len != strlen(sfs_json_as_text(value)))
		return sfs_fail(EINVAL, "\"%s\" cannot hold NUL", field->key);
	for (size_t i = 0; i < sfs_json_count(value); i++)
		if (!*sfs_json_as_text(sfs_json_at(value, i)))
			return sfs_fail(EINVAL, "\"%s\" must be %s, none empty", field->key,
					field->expected);
	return 0;
}

int sfs_meta_file_parse(json_object **out, struct sfs_str text)
{
	json_object *saved;
	int err = sfs_json_parse_file(&saved, text);

	if (!err && !sfs_json_is_object(saved))
		err = sfs_fail(EINVAL, "line 1: meta.json must be a JSON object");

	/* A whole file that lacks a field clears it; a few fields alone leave the others be. */
	const bool is_whole = sfs_json_get(saved, "id") != NULL;

	*out = json_object_new_object();
	for (const struct editable *field = editable;
	     !err && field < editable + SFS_COUNT(editable); field++) {
		json_object *value = NULL;

		if (!json_object_object_get_ex(saved, field->key, &value) && !is_whole)
			continue;
		err = check_field(field, value);
		sfs_json_set(*out, field->key, json_object_get(value));
	}
	json_object_put(saved);
	return err;
}
