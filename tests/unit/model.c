/* Random changes to a session, checked after each against a model that copies paths as strings. */
#include "tests/support/world.h"

#define SESSION "all/s"

enum {
	SEEDS = 6,
	STEPS = 120,
	REFS_MAX = STEPS * 2
};

struct model_ref {
	const char *name;
	const char *path; /* the messages, joined by | */
	int from;
	bool is_bookmark, is_gone;
	int via; /* the bookmark whose later appends come here, or -1 */
};

struct model {
	struct world world;
	uint64_t seed;
	struct model_ref refs[REFS_MAX];
	int count, current;
	unsigned serial;
};

static const char *dir_of(const struct model_ref *ref)
{
	return path_of(SESSION "/%s/%s", ref->is_bookmark ? "bookmarks" : "branches", ref->name);
}

static int pick(struct model *model)
{
	int index;

	do
		index = (int)random_below(&model->seed, (uint32_t)model->count);
	while (model->refs[index].is_gone);
	return index;
}

static bool starts_with(const char *path, const char *start)
{
	const size_t len = strlen(start);

	return !strncmp(path, start, len) && (!len || !path[len] || path[len] == '|');
}

static const char *unused_name(const struct model *model, const char *prefix)
{
	for (unsigned number = 1;; number++) {
		const char *name = path_of("%s%u", prefix, number);
		bool taken = false;

		for (int i = 0; i < model->count; i++)
			taken |= !model->refs[i].is_gone && sfs_same(model->refs[i].name, name);
		if (!taken)
			return name;
	}
}

static int add_ref(struct model *model, const char *name, const char *path, int from)
{
	model->refs[model->count] =
		(struct model_ref){ .name = name, .path = path, .from = from, .via = -1 };
	return model->count++;
}

static void forget_vias(struct model *model)
{
	for (int i = 0; i < model->count; i++)
		model->refs[i].via = -1;
}

/* Where an append to a bookmark goes. */
static int branch_for(struct model *model, int bookmark)
{
	int target = -1;

	for (int i = 0; i < model->count; i++)
		if (!model->refs[i].is_gone && model->refs[i].via == bookmark &&
		    starts_with(model->refs[i].path, model->refs[bookmark].path))
			target = i;
	if (target < 0) {
		target = add_ref(model, unused_name(model, "edit-"), model->refs[bookmark].path,
				 model->current);
		model->refs[target].via = bookmark;
	}
	return model->current = target;
}

static void step_append(struct model *model)
{
	const int index = pick(model);
	const char *dir = dir_of(&model->refs[index]);
	const char *word = path_of("m%u", ++model->serial);
	const uint32_t way = random_below(&model->seed, 3);
	struct model_ref *ref =
		&model->refs[model->refs[index].is_bookmark ? branch_for(model, index) : index];

	if (way == 0)
		assert_ok(do_append(&model->world, path_of("%s/transcript.md", dir),
				    path_of("%s\n", word)));
	else if (way == 1)
		assert_ok(do_append(&model->world, path_of("%s/append/assistant", dir), word));
	else
		assert_ok(do_append(&model->world, path_of("%s/messages.jsonl", dir),
				    json(path_of("{'role':'user','content':'%s'}\n", word))));
	ref->path = path_of("%s%s%s", ref->path, *ref->path ? "|" : "", word);
}

static void step_fork(struct model *model)
{
	struct model_ref *ref =
		&model->refs[add_ref(model, path_of("n%u", ++model->serial),
				     model->refs[model->current].path, model->current)];

	ref->is_bookmark = !random_below(&model->seed, 3);
	assert_ok(do_mkdir(&model->world, dir_of(ref)));
}

static bool is_on_another_branch(const struct model *model, int index)
{
	for (int i = 0; i < model->count; i++)
		if (i != index && !model->refs[i].is_gone && !model->refs[i].is_bookmark &&
		    starts_with(model->refs[i].path, model->refs[index].path))
			return true;
	return false;
}

static void step_rewind(struct model *model)
{
	const int index = pick(model);
	struct model_ref *ref = &model->refs[index];
	const uint32_t length =
		*ref->path ? (uint32_t)sfs_str_count(sfs_str(ref->path), '|') + 1 : 0;
	const uint32_t n = random_below(&model->seed, length + 1);
	struct sfs_str rest = sfs_str(ref->path);
	struct sfs_str word;

	for (uint32_t i = 0; i < n; i++)
		sfs_str_split(&rest, '|', &word);

	const char *path =
		n ? path_of("%.*s", (int)(word.data + word.len - ref->path), ref->path) : "";

	assert_ok(do_save(&model->world, path_of("%s/tip", dir_of(ref)), path_of("%u\n", n)));
	if (n == length)
		return;
	if (index == 0) {
		model->current = add_ref(model, unused_name(model, "edit-"), path, 0);
		return;
	}
	if (!ref->is_bookmark && !is_on_another_branch(model, index))
		add_ref(model, unused_name(model, path_of("%s.", ref->name)), ref->path, index);
	ref->path = path;
}

static void step_switch(struct model *model)
{
	const int index = pick(model);

	assert_int_equal(do_switch(&model->world, SESSION, model->refs[index].name),
			 model->refs[index].is_bookmark ? -EINVAL : 0);
	if (!model->refs[index].is_bookmark && index != model->current) {
		model->current = index;
		forget_vias(model);
	}
}

static void step_rename(struct model *model)
{
	const int index = pick(model);
	struct model_ref renamed = model->refs[index];

	renamed.name = path_of("n%u", ++model->serial);
	renamed.via = -1;
	assert_int_equal(do_rename(&model->world, dir_of(&model->refs[index]), dir_of(&renamed)),
			 index ? 0 : -EPERM);
	if (index)
		model->refs[index] = renamed;
}

static void step_discard(struct model *model)
{
	const int index = pick(model);
	struct model_ref *ref = &model->refs[index];

	assert_int_equal(do_rmdir(&model->world, dir_of(ref)), index ? 0 : -EPERM);
	if (!index)
		return;
	ref->is_gone = true;
	forget_vias(model);
	if (index == model->current)
		model->current = model->refs[ref->from].is_gone ? 0 : ref->from;
}

static void step_reopen(struct model *model)
{
	world_reopen(&model->world);
}

static size_t count_names(const char *joined)
{
	return *joined ? sfs_str_count(sfs_str(joined), ' ') + 1 : 0;
}

static void check(struct model *model)
{
	struct world *world = &model->world;
	const char *all_text = path_of("%s\n%s", cat(world, SESSION "/transcript.md"),
				       exists(world, SESSION "/other-branches.md")
					       ? cat(world, SESSION "/other-branches.md")
					       : "");
	size_t live = 0;

	for (int i = 0; i < model->count; i++) {
		const struct model_ref *ref = &model->refs[i];
		const char *last = strrchr(ref->path, '|');

		if (ref->is_gone)
			continue;
		live++;
		assert_string_equal(said(world, dir_of(ref)), ref->path);
		if (last) {
			const char *line = path_of("\n%s\n", last + 1);

			assert_contains(all_text, line);
			assert_lacks(strstr(all_text, line) + 1, line);
		}
	}
	assert_int_equal(count_names(names(world, SESSION "/branches")) +
				 count_names(names(world, SESSION "/bookmarks")),
			 live);
	assert_contains(cat(world, SESSION "/meta.json"),
			json(path_of("'current': '%s'", model->refs[model->current].name)));
	assert_contains(cat(world, SESSION "/tree.txt"),
			path_of("* %s", model->refs[model->current].name));
	assert_string_equal(said(world, SESSION), model->refs[model->current].path);
}

TEST(random_changes_agree_with_the_model)
{
	static void (*const steps[])(struct model * model) = {
		step_append, step_append, step_append, step_append,  step_append, step_fork,
		step_rewind, step_switch, step_rename, step_discard, step_reopen,
	};

	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct model model = { .seed = seed };

		world_open(&model.world, path_of("store-%u", (unsigned)seed));
		assert_ok(do_mkdir(&model.world, SESSION));
		add_ref(&model, "main", "", 0);
		for (int i = 0; i < STEPS; i++) {
			steps[random_below(&model.seed, SFS_COUNT(steps))](&model);
			check(&model);
		}
		world_close(&model.world);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(random_changes_agree_with_the_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
