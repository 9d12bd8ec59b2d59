/* Replaying a log. Any line may change any earlier reply, so a log is always read whole. */
#include "core/agents/vscode_copilot/vscode_copilot.h"
#include "core/reader/records.h"

enum patch_kind {
	INITIAL,
	SET,
	PUSH,
	DELETE,
};

enum {
	KEYS_MAX = 32,
	HOLE_MAX = 1024 /* elements that lost lines may have held; a log has no more lines */
};

static bool is_index(const json_object *array, const json_object *key)
{
	return sfs_json_is_array(array) && json_object_is_type(key, json_type_int) &&
	       (uint64_t)json_object_get_int64(key) <= sfs_json_count(array) + HOLE_MAX;
}

static json_object *child_at(const json_object *parent, const json_object *key)
{
	if (is_index(parent, key))
		return sfs_json_at(parent, (size_t)json_object_get_int64(key));
	return sfs_json_is_string(key) ? sfs_json_get(parent, sfs_json_as_text(key)) : NULL;
}

/* Takes `value` over. False if `key` does not suit `parent`. */
static bool set_child(json_object *parent, const json_object *key, json_object *value)
{
	if (is_index(parent, key)) {
		if (json_object_array_put_idx(parent, (size_t)json_object_get_int64(key), value))
			sfs_out_of_memory();
	} else if (sfs_json_is_object(parent) && sfs_json_is_string(key)) {
		sfs_json_set(parent, sfs_json_as_text(key), value);
	} else {
		json_object_put(value);
		return false;
	}
	return true;
}

/* What a lost line should have made is made here, so that later indexes stay right. */
static json_object *enter(json_object *parent, const json_object *key, bool is_array)
{
	json_object *child = child_at(parent, key);

	if (child)
		return child;
	child = is_array ? json_object_new_array() : json_object_new_object();
	return set_child(parent, key, child) ? child : NULL;
}

static bool push(json_object *array, const json_object *patch)
{
	const json_object *cut = sfs_json_get(patch, "i");
	const json_object *items = sfs_json_get(patch, "v");

	if (!sfs_json_is_array(array) || (cut && !is_index(array, cut)))
		return false;

	const size_t count = sfs_json_count(array);
	const size_t kept = cut ? (size_t)json_object_get_int64(cut) : count;

	if (kept < count)
		json_object_array_del_idx(array, kept, count - kept);
	for (size_t i = count; i < kept; i++)
		sfs_json_push(array, NULL);
	for (size_t i = 0; i < sfs_json_count(items); i++)
		sfs_json_push(array, json_object_get(sfs_json_at(items, i)));
	return true;
}

static bool apply(json_object *state, enum patch_kind kind, const json_object *patch)
{
	const json_object *keys = sfs_json_get(patch, "k");
	const size_t count = sfs_json_count(keys);
	json_object *parent = state;

	if (!count || count > KEYS_MAX)
		return false;
	for (size_t i = 0; i + 1 < count; i++)
		parent = enter(parent, sfs_json_at(keys, i),
			       !sfs_json_is_string(sfs_json_at(keys, i + 1)));

	const json_object *key = sfs_json_at(keys, count - 1);

	if (kind == PUSH)
		return push(enter(parent, key, true), patch);
	return set_child(parent, key,
			 kind == SET ? json_object_get(sfs_json_get(patch, "v")) : NULL);
}

static void note_requests(const struct sfs_vscode_chat *chat)
{
	json_object *before = NULL;

	SFS_JSON_EACH (request, sfs_json_get(chat->state, "requests")) {
		json_object *id = sfs_json_get(request, "requestId");

		if (!sfs_json_as_str(id).len)
			continue;
		sfs_json_set(chat->ever, sfs_json_as_text(id), json_object_get(request));
		sfs_json_set(chat->before, sfs_json_as_text(id), json_object_get(before));
		before = id;
	}
}

static bool changes_requests(const json_object *patch)
{
	const json_object *keys = sfs_json_get(patch, "k");

	return !sfs_json_count(keys) ||
	       (sfs_json_count(keys) <= 2 &&
		sfs_same(sfs_json_as_text(sfs_json_at(keys, 0)), "requests"));
}

static void read_patch(void *state, struct sfs_conversation *conversation, json_object *patch)
{
	struct sfs_vscode_chat *chat = state;
	json_object *kind = sfs_json_get(patch, "kind");
	const int64_t number =
		json_object_is_type(kind, json_type_int) ? sfs_json_int(patch, "kind") : -1;

	if (number == INITIAL && sfs_json_is_object(sfs_json_get(patch, "v"))) {
		json_object_put(chat->state);
		chat->state = json_object_get(sfs_json_get(patch, "v"));
	} else if (number < INITIAL || number > DELETE) {
		sfs_conversation_warn(conversation, "a patch is of an unknown kind");
	} else {
		if (!chat->state) {
			sfs_conversation_warn(conversation, "the log lacks its first line");
			chat->state = json_object_new_object();
		}
		if (number == INITIAL || !apply(chat->state, (enum patch_kind)number, patch))
			sfs_conversation_warn(conversation, "a patch does not fit the chat");
	}
	if (changes_requests(patch))
		note_requests(chat);
}

int sfs_vscode_replay(struct sfs_vscode_chat *out, struct sfs_conversation *conversation,
		      const char *path)
{
	static const struct sfs_record_reader patches = { .record = read_patch };

	out->ever = json_object_new_object();
	out->before = json_object_new_object();
	return sfs_records_read(conversation, path, UINT64_MAX, &patches, out);
}
