#include "core/session/state.h"

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/utf8.h"
#include "core/session/ref_table.h"

struct sfs_state *sfs_state_hold(struct sfs_state *state)
{
	atomic_fetch_add(&state->owners, 1);
	return state;
}

void sfs_ref_release(struct sfs_ref *ref)
{
	free(ref->key);
	free(ref->name);
	free(ref->from);
	free(ref->via);
	free(ref->note);
}

void sfs_refs_release(struct sfs_refs *refs)
{
	SFS_EACH (ref, refs)
		sfs_ref_release(ref);
	free(refs->items);
	*refs = (struct sfs_refs){ 0 };
}

void sfs_state_drop(struct sfs_state *state)
{
	if (!state || atomic_fetch_sub(&state->owners, 1) != 1)
		return;
	sfs_graph_drop(state->graph);
	sfs_meta_release(&state->meta);
	sfs_ref_table_drop(state->ref_table);
	sfs_state_drop(state->plain);
	sfs_mask_drop(state->mask);
	free(state->refs.items);
	free(state);
}

static const struct sfs_ref *ref_at(const struct sfs_state *state, size_t place)
{
	return place < state->refs.count ? &state->refs.items[place] : NULL;
}

const struct sfs_ref *sfs_state_ref(const struct sfs_state *state, const char *key)
{
	return ref_at(state, sfs_ref_table_find_key(state->ref_table, key));
}

const struct sfs_ref *sfs_state_named(const struct sfs_state *state, struct sfs_str name)
{
	return ref_at(state, sfs_ref_table_find_name(state->ref_table, name));
}

int sfs_state_position(struct sfs_position *out, const struct sfs_state *state,
		       const char *position)
{
	*out = (struct sfs_position){ 0 };
	if (position[0] == '@') {
		out->tip = sfs_graph_find(state->graph, sfs_id_parse(sfs_str(position + 1)));
		if (!out->tip)
			return sfs_fail(ENOENT, "there is no message %s", position + 1);
		out->moved = out->tip->item.time ? out->tip->item.time : state->meta.created;
		return 0;
	}
	out->ref = position[0] ? sfs_state_ref(state, position) : state->current;
	if (!out->ref)
		return sfs_fail(ENOENT, "that branch or bookmark has been discarded");
	out->tip = out->ref->tip;
	out->moved = SFS_MAX(out->ref->moved, position[0] ? 0 : state->switched);
	return 0;
}

int sfs_state_resolve(const struct sfs_node **out, const struct sfs_state *state,
		      const struct sfs_node *tip, struct sfs_str text)
{
	const struct sfs_ref *ref = sfs_state_named(state, text);
	uint64_t n;

	sfs_str_take(&text, "@");
	*out = ref ? ref->tip : sfs_graph_find(state->graph, sfs_id_parse(text));
	if (ref || *out)
		return 0;
	if (text.len == SFS_ID_DIGITS || !sfs_str_to_number(text, &n))
		return sfs_fail(
			ENOENT,
			"that is no number, message id, branch or bookmark of this session");
	if (n > sfs_path_length(tip))
		return sfs_fail(ENOENT, "there is no message %.*s: the last is %u",
				SFS_STR_ARG(text), sfs_path_length(tip));
	*out = sfs_path_message(tip, n);
	return 0;
}

int sfs_check_name(const char *name)
{
	if (!name[0] || name[0] == '.')
		return sfs_fail(EINVAL, "a name cannot be empty or begin with a dot");
	if (strlen(name) > SFS_NAME_MAX)
		return sfs_fail(ENAMETOOLONG, "a name cannot be longer than %d bytes",
				SFS_NAME_MAX);
	for (struct sfs_str rest = sfs_str(name); rest.len;) {
		const int32_t character = sfs_utf8_take(&rest);

		if (character < ' ' || character == '/' || (character >= 0x7f && character < 0xa0))
			return sfs_fail(
				EINVAL,
				"a name must be UTF-8 without slashes or control characters");
	}
	return 0;
}

bool sfs_means_newest(const char *word)
{
	return sfs_same(word, "last") || sfs_same(word, "latest");
}

int sfs_check_new_session_name(const char *name)
{
	if (sfs_means_newest(name))
		return sfs_fail(EINVAL, "a session cannot be called \"%s\", which means the newest",
				name);
	return sfs_check_name(name);
}

int sfs_check_ref_name(const char *name)
{
	const int err = sfs_check_name(name);

	if (!err && (name[0] == '@' || !name[strspn(name, "0123456789")]))
		return sfs_fail(
			EINVAL,
			"the name of a branch or bookmark cannot be all digits or begin with @");
	return err;
}

bool sfs_state_has_on_branch(const struct sfs_state *state, const struct sfs_node *node,
			     const struct sfs_ref *but)
{
	SFS_EACH (ref, &state->refs)
		if (ref != but && !ref->is_bookmark && sfs_path_contains(ref->tip, node))
			return true;
	return false;
}
