#include "core/context/settings.h"

enum {
	MODEL_SEARCH_DEPTH = 64
};

#define OPAQUE_STATE "state"

static const char *const prompt_keys[] = { SFS_SYSTEM_PROMPT, SFS_PROMPT_OVERRIDE };

/* Keys that are not here come last, by name. */
static const char *const key_order[] = {
	"provider",	     "model",	      "thinking_level", SFS_SYSTEM_PROMPT,
	SFS_PROMPT_OVERRIDE, "agent_profile", "tool_config",	"style_control",
	SFS_CONSENT,	     "work_dirs",     "current_dir",	OPAQUE_STATE,
};

/* A null counts: it removes the key. */
static bool has_key(const json_object *object, const char *key)
{
	return sfs_json_is_object(object) && json_object_object_get_ex(object, key, NULL);
}

static size_t count_prompts(const json_object *patch)
{
	return (size_t)has_key(patch, SFS_SYSTEM_PROMPT) + has_key(patch, SFS_PROMPT_OVERRIDE);
}

static void copy_key(json_object *to, const json_object *from, const char *key)
{
	sfs_json_set(to, key, json_object_get(sfs_json_get(from, key)));
}

/* The JSON that holds what a message sets, or NULL. */
static json_object *parse_patch(const struct sfs_message *message)
{
	json_object *patch = NULL;

	if (message->kind == SFS_SETTINGS)
		sfs_json_parse(&patch, sfs_buf_str(&message->content));
	else if (sfs_str_contains(sfs_str(message->extra), "\"" OPAQUE_STATE "\""))
		sfs_json_parse(&patch, sfs_str(message->extra));
	return patch;
}

uint8_t sfs_settings_flags(const struct sfs_message *message)
{
	json_object *patch = parse_patch(message);
	uint8_t flags = has_key(patch, OPAQUE_STATE) ? SFS_ITEM_SETS_SETTINGS : 0;

	if (message->kind == SFS_SETTINGS && count_prompts(patch))
		flags |= SFS_ITEM_SETS_PROMPT;
	json_object_put(patch);
	return flags;
}

/* Patches are met newest first, so a key that `found` has already stays. */
static int lay_under(json_object *found, const struct sfs_graph *graph, const struct sfs_node *node)
{
	struct sfs_message message = { 0 };
	const int err = sfs_graph_load(&message, graph, node);
	json_object *patch = parse_patch(&message);

	SFS_JSON_MEMBERS (member, patch) {
		const char *key = sfs_json_key(member);

		if (!has_key(found, key) &&
		    (message.kind == SFS_SETTINGS || sfs_same(key, OPAQUE_STATE)))
			copy_key(found, patch, key);
	}
	json_object_put(patch);
	sfs_message_release(&message);
	return err;
}

static json_object *put_in_order(const json_object *found)
{
	json_object *settings = json_object_new_object();
	struct sfs_strings keys = { 0 };

	for (size_t i = 0; i < SFS_COUNT(key_order); i++)
		if (sfs_json_get(found, key_order[i]))
			copy_key(settings, found, key_order[i]);
	SFS_JSON_MEMBERS (member, found)
		if (sfs_json_value(member) && !has_key(settings, sfs_json_key(member)))
			sfs_strings_add(&keys, sfs_json_key(member));
	sfs_strings_sort(&keys);
	SFS_EACH (key, &keys)
		copy_key(settings, found, *key);
	sfs_strings_release(&keys);
	return settings;
}

/* Some agents name their model only on its replies. A model that was removed is not set. */
static int take_model_from_reply(json_object *found, const struct sfs_graph *graph,
				 const struct sfs_node *node)
{
	int err = 0;

	for (size_t tried = 0;
	     node && !err && tried < MODEL_SEARCH_DEPTH && !sfs_json_get(found, "model");
	     node = node->parent) {
		struct sfs_message reply = { 0 };

		if (node->item.role != SFS_ASSISTANT)
			continue;
		tried++;
		err = sfs_graph_load(&reply, graph, node);
		sfs_json_set_text(found, "model", reply.model);
		sfs_message_release(&reply);
	}
	return err;
}

int sfs_settings_read(json_object **out, const struct sfs_graph *graph, const struct sfs_node *tip)
{
	json_object *found = json_object_new_object();
	int err = 0;

	for (const struct sfs_node *at = tip; !err && at && at->settings; at = at->settings->parent)
		if (at->settings->item.role == SFS_STATE || !has_key(found, OPAQUE_STATE))
			err = lay_under(found, graph, at->settings);
	if (!err)
		err = take_model_from_reply(found, graph, tip);
	*out = put_in_order(found);
	json_object_put(found);
	return err;
}

int sfs_settings_read_prompts(json_object **out, const struct sfs_graph *graph,
			      const struct sfs_node *tip)
{
	int err = 0;

	*out = json_object_new_object();
	for (; !err && tip && tip->prompt && count_prompts(*out) < SFS_COUNT(prompt_keys);
	     tip = tip->prompt->parent)
		err = lay_under(*out, graph, tip->prompt);
	return err;
}

json_object *sfs_settings_diff(const json_object *old, const json_object *fresh)
{
	json_object *patch = json_object_new_object();

	SFS_JSON_MEMBERS (member, old)
		if (!sfs_json_get(fresh, sfs_json_key(member)))
			copy_key(patch, fresh, sfs_json_key(member));
	SFS_JSON_MEMBERS (member, fresh)
		if (!sfs_json_equal(sfs_json_value(member),
				    sfs_json_get(old, sfs_json_key(member))))
			copy_key(patch, fresh, sfs_json_key(member));

	/* With both in one patch, finding the prompt reads no further back. */
	for (size_t i = 0; i < SFS_COUNT(prompt_keys) && count_prompts(patch); i++)
		copy_key(patch, fresh, prompt_keys[i]);
	return patch;
}
