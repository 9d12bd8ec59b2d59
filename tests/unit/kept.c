#include "core/session/kept.h"
#include "tests/support/support.h"

enum {
	VERSIONS = 40,
	RUN_MAX = 3000
};

static struct sfs_source source_at(const char *relative)
{
	return (struct sfs_source){ .agent = sfs_agent_find(SFS_STR("pi")),
				    .root = (char *)scratch("agent"),
				    .path = (char *)scratch(relative) };
}

static struct sfs_taken take(const char *after, const struct sfs_source *source,
			     const struct sfs_strings *borrowed)
{
	struct sfs_kept_copy previous = { .dir = scratch("kept") };
	struct sfs_taken taken;

	assert_ok(sfs_kept_copy_load(&previous, after));
	assert_ok(sfs_kept_copy_take(&taken, &previous, source, borrowed, 1));
	sfs_kept_copy_release(&previous);
	return taken;
}

/* Into "back", which is emptied first. */
static int unpack(const char *name)
{
	struct sfs_kept_copy copy = { .dir = scratch("kept") };
	struct sfs_source source = { 0 };
	int err = sfs_kept_copy_load(&copy, name);

	assert_ok(sfs_remove_tree(scratch("back")));
	if (!err)
		err = sfs_kept_copy_unpack(&source, &copy, scratch("back"));
	sfs_source_release(&source);
	sfs_kept_copy_release(&copy);
	return err;
}

/* Replaces a run by noise and by a run from elsewhere in it; any of the three may be empty. */
static const char *edited(const char *old, uint64_t *seed)
{
	const struct sfs_str text = sfs_str(old);
	const size_t at =
		random_below(seed, 3) ? random_below(seed, (uint32_t)text.len + 1) : text.len;
	struct sfs_buf out = { 0 };

	sfs_buf_add_str(&out, sfs_str_head(text, at));
	for (uint32_t left = random_below(seed, RUN_MAX); left--;)
		sfs_buf_putc(&out, (char)('a' + random_below(seed, 26)));

	const struct sfs_str moved = sfs_str_skip(text, random_below(seed, (uint32_t)text.len + 1));

	sfs_buf_add_str(&out, sfs_str_head(moved, random_below(seed, RUN_MAX)));
	sfs_buf_add_str(&out, sfs_str_skip(text, at + random_below(seed, RUN_MAX)));
	return keep(sfs_buf_detach(&out));
}

TEST(every_version_of_an_edited_file_comes_back)
{
	const struct sfs_source source = source_at("agent/log");
	const char *texts[VERSIONS] = { "" };
	struct sfs_taken taken[VERSIONS];
	uint64_t seed = 1;

	for (size_t i = 0; i < VERSIONS; i++) {
		if (i)
			texts[i] = edited(texts[i - 1], &seed);
		write_file("agent/log", texts[i]);
		taken[i] = take(i ? taken[i - 1].name.text : NULL, &source, &source.side_files);
		assert_int_equal(taken[i].was_rewritten,
				 i && !sfs_str_starts(sfs_str(texts[i]), texts[i - 1]));
	}
	for (size_t i = 0; i < VERSIONS; i++) {
		assert_ok(unpack(taken[i].name.text));
		assert_string_equal(read_file("back/log"), texts[i]);
	}
}

TEST(a_file_that_moves_keeps_what_it_borrows)
{
	const struct sfs_source first = source_at("agent/a/log");
	const struct sfs_source moved = source_at("agent/b/log");
	struct sfs_strings borrowed = { 0 };

	sfs_strings_add(&borrowed, scratch("agent/parent"));
	write_file("agent/parent", "start");
	write_file("agent/a/log", "one");
	write_file("agent/b/log", "one two");

	const struct sfs_taken second =
		take(take(NULL, &first, &borrowed).name.text, &moved, &borrowed);

	sfs_strings_release(&borrowed);
	assert_false(second.was_rewritten);
	assert_ok(unpack(second.name.text));
	assert_string_equal(read_file("back/b/log"), "one two");
	assert_string_equal(read_file("back/parent"), "start");
	assert_false(sfs_is_file(scratch("back/a/log")));
}

static const char *put_manifest(const char *text)
{
	const char *name = keep(sfs_strdup(sfs_digest(sfs_str(json(text))).text));

	write_json(keep(sfs_sprintf("kept/%s.json", name)), text);
	return name;
}

TEST(a_manifest_of_version_1_opens)
{
	/* A zstd frame that holds "hello" as one raw block. */
	write_bytes(keep(sfs_sprintf("kept/%s.zst", sfs_digest(SFS_STR("hello")).text)),
		    SFS_STR("\x28\xb5\x2f\xfd\x20\x05\x29\x00\x00hello"));

	const char *first = put_manifest(
		"{'sesfs':1,'format':'pi','path':'log','files':[{'path':'log','size':5,'pieces':"
		"[{'segment':'b5e9c1ad071b3e7fc779cfaa5e523818','length':5}]}]}");

	assert_ok(unpack(put_manifest(
		keep(sfs_sprintf("{'sesfs':1,'after':'%s','files':[{'path':'log','size':5,'pieces':"
				 "[{'offset':3,'length':2},{'length':3}]}]}",
				 first)))));
	assert_string_equal(read_file("back/log"), "lohel");
}

TEST(an_unsound_manifest_is_refused)
{
	assert_fails(unpack(put_manifest("{'sesfs':1,'format':'pi','path':'../out','files':"
					 "[{'path':'../out','size':0}]}")),
		     EIO, "damaged");
	assert_false(sfs_is_file(scratch("out")));
	assert_fails(unpack(put_manifest("{'sesfs':1,'format':'pi','path':'log','files':"
					 "[{'path':'log','size':3,'pieces':[{'length':3}]}]}")),
		     EIO, "damaged");
	assert_fails(unpack(put_manifest("{'sesfs':2}")), EPROTONOSUPPORT, "later version");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(every_version_of_an_edited_file_comes_back),
		TEST_ENTRY(a_file_that_moves_keeps_what_it_borrows),
		TEST_ENTRY(a_manifest_of_version_1_opens),
		TEST_ENTRY(an_unsound_manifest_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
