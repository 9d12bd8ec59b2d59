#include "tests/support/support.h"

#include <math.h>

#include "core/search/prices.h"

static long cents(const char *model, struct sfs_usage usage, const char *prices)
{
	json_object *setting = NULL;

	assert_ok(sfs_json_parse(&setting, sfs_str(json(prices))));

	const struct sfs_cost cost = sfs_cost_of(&usage, model, true, setting);

	json_object_put(setting);
	return cost.unpriced ? -1 : lround(cost.dollars * 100);
}

static const struct sfs_usage output = { .output = 1000000 };

TEST(a_model_is_known_by_its_variants_but_not_by_a_later_version)
{
	assert_int_equal(cents("claude-opus-4-5-20251101", output, "{}"), 2500);
	assert_int_equal(cents("claude-opus-4-20250514", output, "{}"), 7500);
	assert_int_equal(cents("us.anthropic.claude-opus-4-5-v1:0", output, "{}"), 2500);
	assert_int_equal(cents("openai/GPT-5.1-codex-mini", output, "{}"), 200);
	assert_int_equal(cents("gpt-5-codex", output, "{}"), 1000);
	assert_int_equal(cents("gpt-5.9", output, "{}"), -1);
	assert_int_equal(cents("", output, "{}"), -1);
}

TEST(the_cache_and_a_long_prompt_have_rates_of_their_own)
{
	const struct sfs_usage cached = { .cache_read = 1000000,
					  .cache_write = 3000000,
					  .cache_write_1h = 1000000 };
	const struct sfs_usage longer = { .input = 200001, .output = 100000 };

	assert_int_equal(cents("claude-opus-4-6", cached, "{}"), 50 + 2 * 625 + 1000);
	assert_int_equal(cents("claude-sonnet-4-5",
			       (struct sfs_usage){ .input = 200000, .output = 100000 }, "{}"),
			 60 + 150);
	assert_int_equal(cents("claude-sonnet-4-5", longer, "{}"), 120 + 225);
	assert_int_equal(
		lround(sfs_cost_of(&longer, "claude-sonnet-4-5", false, NULL).dollars * 100),
		60 + 150);
}

TEST(a_recorded_cost_and_the_users_price_come_first_and_are_no_estimate)
{
	const struct sfs_usage recorded = { .output = 1, .cost = 2 };

	assert_int_equal(cents("gpt-5", output, "{'gpt-*':{'output':1}}"), 100);
	assert_int_equal(cents("gpt-5", recorded, "{'gpt-*':{'output':1}}"), 200);
	assert_false(sfs_cost_of(&recorded, "gpt-5", true, NULL).is_estimate);
	assert_true(sfs_cost_of(&output, "gpt-5", true, NULL).is_estimate);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(a_model_is_known_by_its_variants_but_not_by_a_later_version),
		TEST_ENTRY(the_cache_and_a_long_prompt_have_rates_of_their_own),
		TEST_ENTRY(a_recorded_cost_and_the_users_price_come_first_and_are_no_estimate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
