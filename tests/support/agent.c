#include "tests/support/agent.h"

void agent_open(struct world *world)
{
	world_open(world, "store");
	assert_ok(do_mkdir(world, TALK));
}

int put_json(struct world *world, const char *file, const char *text)
{
	return do_save(world, path_of(TALK "/%s", file), json(text));
}

void add_json(struct world *world, const char *lines)
{
	assert_ok(do_append(world, TALK "/messages.jsonl", json(path_of("%s\n", lines))));
}

const char *json_at(struct world *world, const char *file, const char *pointer)
{
	struct sfs_buf text = { 0 };
	json_object *whole;
	json_object *part;

	assert_ok(sfs_json_parse(&whole, sfs_str(cat(world, path_of(TALK "/%s", file)))));
	if (json_pointer_get(whole, pointer, &part))
		sfs_buf_puts(&text, "none");
	else
		sfs_json_add(&text, part);
	for (size_t i = 0; i < text.len; i++)
		if (text.data[i] == '"')
			text.data[i] = '\'';
	json_object_put(whole);
	return keep(sfs_buf_detach(&text));
}

struct sfs_session *agent_lock(struct world *world, const char *name)
{
	struct sfs_session *session;

	assert_ok(sfs_card_lock(&session, sfs_catalog_named(world->catalog, SFS_ALL, name)));
	return session;
}

void agent_unlock(struct world *world, const char *name)
{
	sfs_card_unlock(sfs_catalog_named(world->catalog, SFS_ALL, name));
}

uint64_t journal_entries(struct world *world)
{
	const uint64_t entries = agent_lock(world, "talk")->journal.entries;

	agent_unlock(world, "talk");
	return entries;
}
