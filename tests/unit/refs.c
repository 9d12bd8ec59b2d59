/* A state that takes its refs over from the one before must equal one that is worked out anew. */
#include "tests/support/world.h"

#include "core/base/os.h"

enum {
	SEEDS = 6,
	STEPS = 80,
	NAMES = 12
};

#define SESSION "by-id/s1"

static struct sfs_state *hold_state(struct world *world)
{
	struct sfs_state *held;

	assert_ok(sfs_card_state(&held, sfs_catalog_by_id(world->catalog, "s1")));
	return held;
}

static const char *describe(const struct sfs_state *held)
{
	struct sfs_buf text = { 0 };

	SFS_EACH (ref, &held->refs) {
		assert_ptr_equal(sfs_state_ref(held, ref->key), ref);
		assert_ptr_equal(sfs_state_named(held, sfs_str(ref->name)), ref);
		sfs_buf_printf(&text, "%s %s %.*s %.*s %.*s %s %s %d%d%d\n", ref->key, ref->name,
			       SFS_STR_ARG(sfs_str(ref->from)), SFS_STR_ARG(sfs_str(ref->via)),
			       SFS_STR_ARG(sfs_str(ref->note)),
			       sfs_id_text(sfs_node_id(ref->tip)).text,
			       sfs_time_millis(ref->moved).text, ref->is_bookmark, ref->is_agents,
			       ref == held->current);
	}
	return keep(sfs_buf_detach(&text));
}

static const char *describe_anew(const char *store)
{
	struct world world;

	world_open(&world, store);

	struct sfs_state *held = hold_state(&world);
	const char *text = describe(held);

	sfs_state_drop(held);
	world_close(&world);
	return text;
}

static void write_agents_session(void)
{
	write_json(".claude/projects/-demo/s1.jsonl",
		   "{'type':'user','uuid':'a','message':{'content':'a'},'timestamp':1772600000}\n"
		   "{'type':'user','uuid':'b','parentUuid':'a','message':{'content':'b'}}\n"
		   "{'type':'user','uuid':'c','parentUuid':'a','message':{'content':'c'}}\n");
}

/* Many of these are refused, as a name is taken or missing; that is a case like any other. */
static void change_at_random(struct world *world, const struct sfs_state *held, uint64_t *seed)
{
	const struct sfs_ref *ref =
		&held->refs.items[random_below(seed, (uint32_t)held->refs.count)];
	const char *kind = ref->is_bookmark ? "bookmarks" : "branches";
	const char *old = path_of(SESSION "/%s/%s", kind, ref->name);
	const char *name = path_of("n%u", random_below(seed, NAMES));
	const uint32_t step = random_below(seed, 12);

	if (step < 3)
		do_mkdir(world, path_of(SESSION "/%s/%s", step ? "branches" : "bookmarks", name));
	else if (step < 6)
		do_append(world, path_of("%s/transcript.md", old), "more\n");
	else if (step < 8)
		do_save(world, path_of("%s/tip", old), path_of("%u\n", random_below(seed, 4)));
	else if (step == 8)
		do_save(world, path_of("%s/note", old), name);
	else if (step == 9)
		do_switch(world, SESSION, ref->name);
	else if (step == 10)
		do_rename(world, old, path_of(SESSION "/%s/%s", kind, name));
	else
		do_rmdir(world, old);
}

TEST(after_any_change_the_refs_are_as_if_worked_out_anew_and_the_state_before_is_intact)
{
	unsigned taken_over = 0;

	write_agents_session();
	for (uint64_t run = 1; run <= SEEDS; run++) {
		const char *store = path_of("store-%u", (unsigned)run);
		uint64_t seed = run;
		struct world world;

		world_open(&world, store);
		for (int i = 0; i < STEPS; i++) {
			struct sfs_state *before = hold_state(&world);
			const char *was = describe(before);

			change_at_random(&world, before, &seed);

			struct sfs_state *after = hold_state(&world);

			assert_string_equal(describe(after), describe_anew(store));
			assert_string_equal(describe(before), was);
			if (after->ref_table == before->ref_table &&
			    after->refs.count > before->refs.count)
				assert_null(sfs_state_ref(
					before, after->refs.items[before->refs.count].key));
			taken_over += after != before && after->ref_table == before->ref_table;
			sfs_state_drop(before);
			sfs_state_drop(after);
		}
		world_close(&world);
	}
	assert_true(taken_over > SEEDS * STEPS / 10);
}

static size_t allocations;

static void *count_allocation(void *memory, size_t size)
{
	allocations++;
	return realloc(memory, size);
}

/* The allocations that it takes to append and to make a bookmark, `count` times over. */
static size_t cost_of_bookmarks(struct world *world, unsigned first, unsigned count)
{
	void *(*const usual)(void *, size_t) = sfs_os.realloc;

	allocations = 0;
	sfs_os.realloc = count_allocation;
	for (unsigned i = first; i < first + count; i++) {
		assert_ok(do_append(world, SESSION "/transcript.md", "more\n"));
		assert_ok(do_mkdir(world, path_of(SESSION "/bookmarks/b%u", i)));
	}
	sfs_os.realloc = usual;
	return allocations;
}

TEST(a_bookmark_and_an_append_cost_the_same_however_many_bookmarks_there_are)
{
	struct world world;

	write_agents_session();
	world_open(&world, "store");
	cost_of_bookmarks(&world, 0, 5);

	const size_t early = cost_of_bookmarks(&world, 5, 20);

	cost_of_bookmarks(&world, 25, 200);
	assert_in_range(cost_of_bookmarks(&world, 225, 20), 1, early * 11 / 10);
	world_close(&world);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(
			after_any_change_the_refs_are_as_if_worked_out_anew_and_the_state_before_is_intact),
		TEST_ENTRY(a_bookmark_and_an_append_cost_the_same_however_many_bookmarks_there_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
