#include "core/agents/codex/usage.h"

#include "core/agents/codex/codex.h"

/* A parent's records are copied with their own times, or with that of the copying. */
#define COPYING_TIME_MAX (5 * SFS_SECOND)

void sfs_codex_usage_header(struct sfs_codex_usage *usage, const json_object *header)
{
	const char *spawner = sfs_codex_spawner_of(header);
	const char *parent = spawner ? spawner : sfs_json_text(header, "forked_from_id");
	const sfs_time time = sfs_json_time(header, "timestamp");

	usage->thread = sfs_hash(0, sfs_json_str(header, "id"));
	usage->parent = parent ? sfs_hash(0, sfs_str(parent)) : 0;
	if (parent && time > usage->spawned) {
		usage->spawned = time;
		usage->is_subagent = spawner != NULL;
	}
}

static struct sfs_usage read_tokens(const json_object *tokens)
{
	const struct sfs_usage usage = {
		.input = sfs_json_amount(tokens, "input_tokens"),
		.output = sfs_json_amount(tokens, "output_tokens"),
		.cache_read = sfs_json_amount(tokens, "cached_input_tokens"),
		.cache_write = sfs_json_amount(tokens, "cache_write_input_tokens"),
		.reasoning = sfs_json_amount(tokens, "reasoning_output_tokens"),
	};

	return sfs_usage_less_cached(usage);
}

static uint64_t hash_tokens(uint64_t seed, const json_object *tokens)
{
	return sfs_hash_number(sfs_hash_number(seed, sfs_json_amount(tokens, "input_tokens")),
			       sfs_json_amount(tokens, "output_tokens"));
}

static bool is_parents(const struct sfs_codex_usage *usage, sfs_time time)
{
	return usage->is_subagent && time && time < usage->spawned;
}

enum report {
	BY_COUNT,
	BY_RECORD
};

void sfs_codex_usage_count(struct sfs_codex_usage *usage, const json_object *info, sfs_time time)
{
	const json_object *total = sfs_json_get(info, "total_token_usage");
	const json_object *last = sfs_json_get(info, "last_token_usage");
	const struct sfs_usage tokens = read_tokens(last);
	const bool may_be_copy = usage->parent && time && time - usage->spawned < COPYING_TIME_MAX;
	const bool is_recorded = usage->request == hash_tokens(BY_RECORD, last);

	if (!last || hash_tokens(0, total) == usage->totals)
		return;
	usage->totals = hash_tokens(0, total);
	if (sfs_usage_is_empty(&tokens) || is_parents(usage, time))
		return;
	usage->request = is_recorded ? 0 : hash_tokens(BY_COUNT, last);
	if (is_recorded && sfs_usage_is_empty(&usage->recorded)) /* and already settled */
		return;
	if (is_recorded)
		usage->recorded = (struct sfs_usage){ 0 };
	usage->key = hash_tokens(may_be_copy ? usage->parent : usage->thread, total);
	sfs_usage_add(&usage->unclaimed, &tokens);
}

void sfs_codex_usage_record(struct sfs_codex_usage *usage, const json_object *record, sfs_time time)
{
	const json_object *tokens = sfs_json_get(record, "usage");
	const struct sfs_str response = sfs_json_str(record, "response_id");
	const uint64_t key = response.len ? sfs_hash(0, response) : 0;
	const bool is_counted = usage->request == hash_tokens(BY_COUNT, tokens);

	if ((key && key == usage->recorded_key) || is_parents(usage, time))
		return;
	sfs_codex_usage_settle(usage);
	usage->recorded_key = key;
	usage->request = is_counted ? 0 : hash_tokens(BY_RECORD, tokens);
	if (!is_counted)
		usage->recorded = read_tokens(tokens);
}

void sfs_codex_usage_settle(struct sfs_codex_usage *usage)
{
	if (sfs_usage_is_empty(&usage->recorded))
		return;
	sfs_usage_add(&usage->unclaimed, &usage->recorded);
	usage->recorded = (struct sfs_usage){ 0 };
	usage->key = usage->recorded_key;
}

bool sfs_codex_usage_claim(struct sfs_codex_usage *usage, struct sfs_message *message)
{
	if (sfs_usage_is_empty(&usage->unclaimed))
		return false;
	sfs_usage_add(&message->usage, &usage->unclaimed);
	if (!message->usage_key)
		message->usage_key = usage->key;
	usage->unclaimed = (struct sfs_usage){ 0 };
	return true;
}
