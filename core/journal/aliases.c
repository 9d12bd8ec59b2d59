#include "core/journal/aliases.h"

#include "core/base/json.h"

/* 0 if the lines of its change before `line` made no alias. */
static uint64_t change_of(const struct sfs_aliases *aliases, const struct sfs_frame *line)
{
	return sfs_map_number(&aliases->changes, line->prev, 0);
}

void sfs_aliases_add(struct sfs_aliases *aliases, const struct sfs_frame *line, sfs_id written,
		     sfs_id meant)
{
	const uint64_t change = change_of(aliases, line) ? change_of(aliases, line) : line->sum;

	sfs_map_insert(&aliases->changes, line->sum)->number = change;
	sfs_map_insert(&aliases->ids, sfs_hash_number(change, written))->number = meant;
}

sfs_id sfs_aliases_resolve(const struct sfs_aliases *aliases, const struct sfs_frame *line,
			   sfs_id written)
{
	const uint64_t change = change_of(aliases, line);
	const uint64_t key = sfs_hash_number(change, written);

	return change ? sfs_map_number(&aliases->ids, key, written) : written;
}

void sfs_aliases_pass_on(struct sfs_aliases *aliases, const struct sfs_frame *line)
{
	const uint64_t change = change_of(aliases, line);

	if (change)
		sfs_map_insert(&aliases->changes, line->sum)->number = change;
}

static void resolve_tip(const struct sfs_aliases *aliases, const struct sfs_frame *line,
			json_object *tip)
{
	const sfs_id written = sfs_id_parse(sfs_json_as_str(tip));
	const sfs_id meant = sfs_aliases_resolve(aliases, line, written);

	if (meant != written)
		json_object_set_string(tip, sfs_id_text(meant).text);
}

void sfs_aliases_apply(const struct sfs_aliases *aliases, const struct sfs_frame *line,
		       json_object *writes)
{
	if (!change_of(aliases, line))
		return;
	SFS_JSON_EACH (write, writes) {
		const struct sfs_str key = sfs_json_str(write, "key");
		json_object *value = sfs_json_get(write, "value");

		if (sfs_str_starts(key, "tip/") || sfs_str_starts(key, "seen/"))
			resolve_tip(aliases, line, value);
		SFS_JSON_MEMBERS (tip, sfs_json_get(value, "tips"))
			resolve_tip(aliases, line, sfs_json_value(tip));
	}
}

void sfs_aliases_release(struct sfs_aliases *aliases)
{
	sfs_map_release(&aliases->changes);
	sfs_map_release(&aliases->ids);
}
