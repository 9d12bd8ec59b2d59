/* Reconciling the usage of replies with the totals at a shutdown. */
#include "core/agents/copilot_cli/copilot_cli.h"

struct tally {
	struct sfs_usage counted;
	struct sfs_usage settled; /* what was counted at the last shutdown */
	bool has_reply;
	sfs_id last_reply;
};

static uint64_t excess(uint64_t total, uint64_t part)
{
	return total - SFS_MIN(total, part);
}

struct sfs_usage sfs_copilot_usage(const json_object *counts)
{
	const struct sfs_usage usage = { .input = sfs_json_amount(counts, "inputTokens"),
					 .output = sfs_json_amount(counts, "outputTokens"),
					 .cache_read = sfs_json_amount(counts, "cacheReadTokens"),
					 .cache_write = sfs_json_amount(counts, "cacheWriteTokens"),
					 .reasoning = sfs_json_amount(counts, "reasoningTokens") };

	return sfs_usage_less_cached(usage);
}

static struct tally *tally_of(struct sfs_copilot_tallies *tallies, const char *model)
{
	struct sfs_map_slot *slot = sfs_map_insert(&tallies->by_model, sfs_key(model));

	if (!slot->pointer)
		slot->pointer = sfs_alloc(sizeof(struct tally));
	return slot->pointer;
}

void sfs_copilot_tally(struct sfs_copilot_tallies *tallies, const char *model,
		       const struct sfs_usage *usage, sfs_id reply)
{
	struct tally *tally = tally_of(tallies, model);

	sfs_usage_add(&tally->counted, usage);
	tally->has_reply = true;
	tally->last_reply = reply;
}

static struct sfs_usage take_uncounted(struct tally *tally, struct sfs_usage total)
{
	/* A total with less output than the replies have is of this run alone, as early ones are.
	 */
	if (total.output < tally->counted.output)
		sfs_usage_add(&total, &tally->settled);

	const struct sfs_usage rest = {
		.input = excess(total.input, tally->counted.input),
		.output = excess(total.output, tally->counted.output),
		.cache_read = excess(total.cache_read, tally->counted.cache_read),
		.cache_write = excess(total.cache_write, tally->counted.cache_write),
		.reasoning = excess(total.reasoning, tally->counted.reasoning),
	};

	sfs_usage_add(&tally->counted, &rest);
	tally->settled = tally->counted;
	return rest;
}

/* Replies that name no model count towards the first total. */
static struct tally *tally_for_total(struct sfs_copilot_tallies *tallies, const char *model)
{
	struct tally *unnamed = tally_of(tallies, NULL);

	if (unnamed->has_reply) {
		sfs_copilot_tally(tallies, model, &unnamed->counted, unnamed->last_reply);
		*unnamed = (struct tally){ 0 };
	}
	return tally_of(tallies, model);
}

void sfs_copilot_settle_tallies(struct sfs_copilot_tallies *tallies,
				struct sfs_conversation *conversation, const json_object *shutdown)
{
	SFS_JSON_MEMBERS (model, sfs_json_get(shutdown, "modelMetrics")) {
		struct tally *tally = tally_for_total(tallies, sfs_json_key(model));
		const struct sfs_usage rest = take_uncounted(
			tally, sfs_copilot_usage(sfs_json_get(sfs_json_value(model), "usage")));
		struct sfs_message reply = { 0 };

		if (!tally->has_reply && !conversation->meta.subagent) {
			sfs_usage_add(&conversation->meta.usage, &rest);
		} else if (!sfs_usage_is_empty(&rest) &&
			   sfs_conversation_get(&reply, conversation, tally->last_reply)) {
			/* A fork made before the shutdown has the reply without the rest. */
			reply.usage_key = sfs_hash_number(reply.usage_key, rest.input);
			sfs_usage_add(&reply.usage, &rest);
			sfs_conversation_revise(conversation, &reply);
		}
	}
}
