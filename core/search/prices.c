#include "core/search/prices.h"

#include <ctype.h>
#include <fnmatch.h>

#define PRICED_TOKENS 1e6 /* a price is for so many */
#define WRITE_FACTOR 1.25 /* of the price of input, where writing to the cache is charged */
#define WRITE_1H_FACTOR 2.0

enum {
	MODEL_MAX = 96
};

/* In US dollars. A name has dashes for dots, and stands for its dated and other variants too. */
static const struct list_price {
	const char *model;
	double input, output, cache_read;
	bool charges_writes;
	struct {
		uint64_t above; /* tokens in the prompt */
		double input_factor, output_factor;
	} tier;
} list_prices[] = {
	{ "claude-3-5-haiku", 0.8, 4, 0.08, true },
	{ "claude-3-5-sonnet", 3, 15, 0.3, true },
	{ "claude-3-7-sonnet", 3, 15, 0.3, true },
	{ "claude-fable-5", 10, 50, 1, true },
	{ "claude-fable-5-1", 10, 50, 0.25, true },
	{ "claude-haiku-4-5", 1, 5, 0.1, true },
	{ "claude-haiku-5-5", 0.1, 0.5, 0.01, true, { 100000, 5, 5 } },
	{ "claude-opus-4", 15, 75, 1.5, true },
	{ "claude-opus-4-0", 15, 75, 1.5, true },
	{ "claude-opus-4-1", 15, 75, 1.5, true },
	{ "claude-opus-4-5", 5, 25, 0.5, true },
	{ "claude-opus-4-6", 5, 25, 0.5, true },
	{ "claude-opus-4-7", 5, 25, 0.5, true },
	{ "claude-opus-4-8", 5, 25, 0.5, true },
	{ "claude-opus-5", 5, 25, 0.5, true },
	{ "claude-opus-5-5", 4, 20, 0.2, true },
	{ "claude-sonnet-4", 3, 15, 0.3, true },
	{ "claude-sonnet-4-0", 3, 15, 0.3, true },
	{ "claude-sonnet-4-5", 3, 15, 0.3, true, { 200000, 2, 1.5 } },
	{ "claude-sonnet-4-6", 3, 15, 0.3, true },
	{ "claude-sonnet-5", 2, 10, 0.2, true },
	{ "claude-sonnet-5-5", 2, 10, 0.1, true },
	{ "codex-mini", 1.5, 6, 0.375 },
	{ "gpt-4-1", 2, 8, 0.5 },
	{ "gpt-4-1-mini", 0.4, 1.6, 0.1 },
	{ "gpt-4-1-nano", 0.1, 0.4, 0.025 },
	{ "gpt-4o", 2.5, 10, 1.25 },
	{ "gpt-4o-mini", 0.15, 0.6, 0.075 },
	{ "gpt-5", 1.25, 10, 0.125 },
	{ "gpt-5-mini", 0.25, 2, 0.025 },
	{ "gpt-5-nano", 0.05, 0.4, 0.005 },
	{ "gpt-5-pro", 15, 120, 15 },
	{ "gpt-5-1", 1.25, 10, 0.125 },
	{ "gpt-5-1-codex-mini", 0.25, 2, 0.025 },
	{ "gpt-5-2", 1.75, 14, 0.175 },
	{ "gpt-5-2-pro", 21, 168, 21 },
	{ "gpt-5-3", 1.75, 14, 0.175 },
	{ "gpt-5-4", 2.5, 15, 0.25, false, { 272000, 2, 1.5 } },
	{ "gpt-5-4-mini", 0.75, 4.5, 0.075 },
	{ "gpt-5-4-nano", 0.2, 1.25, 0.02 },
	{ "gpt-5-4-pro", 30, 180, 30, false, { 272000, 2, 1.5 } },
	{ "gpt-5-5", 5, 30, 0.5, false, { 272000, 2, 1.5 } },
	{ "gpt-5-5-pro", 30, 180, 30, false, { 272000, 2, 1.5 } },
	{ "gpt-5-6-luna", 0.2, 1.2, 0.02, true, { 272000, 2, 1.5 } },
	{ "gpt-5-6-sol", 4, 20, 0.4, true, { 272000, 2, 1.5 } },
	{ "gpt-5-6-terra", 2, 12, 0.2, true, { 272000, 2, 1.5 } },
	{ "gpt-6-astra", 10, 50, 1, true, { 272000, 2, 1.5 } },
	{ "gpt-6-luna", 0.1, 0.5, 0.01, true, { 272000, 2, 1.5 } },
	{ "gpt-6-sol", 2, 10, 0.2, true, { 272000, 2, 1.5 } },
	{ "gpt-6-1-sol", 2, 10, 0.1, true, { 272000, 2, 1.5 } },
	{ "o1", 15, 60, 7.5 },
	{ "o1-mini", 1.1, 4.4, 0.55 },
	{ "o1-pro", 150, 600, 150 },
	{ "o3", 2, 8, 0.5 },
	{ "o3-mini", 1.1, 4.4, 0.55 },
	{ "o3-pro", 20, 80, 20 },
	{ "o4-mini", 1.1, 4.4, 0.275 },
	{ "gemini-2-5-flash", 0.3, 2.5, 0.03 },
	{ "gemini-2-5-flash-lite", 0.1, 0.4, 0.01 },
	{ "gemini-2-5-pro", 1.25, 10, 0.125, false, { 200000, 2, 1.5 } },
	{ "gemini-3-flash", 0.5, 3, 0.05 },
	{ "gemini-3-pro", 2, 12, 0.2, false, { 200000, 2, 1.5 } },
	{ "gemini-3-1-flash-lite", 0.25, 1.5, 0.025 },
	{ "gemini-3-1-pro", 2, 12, 0.2, false, { 200000, 2, 1.5 } },
	{ "gemini-3-5-flash", 1.5, 9, 0.15 },
	{ "gemini-3-5-flash-lite", 0.3, 2.5, 0.03 },
	{ "gemini-3-6-flash", 1.5, 7.5, 0.15 },
	{ "gemini-3-7-flash", 1.5, 7.5, 0.15 },
	{ "gemini-3-8-flash", 1.5, 7.5, 0.15 },
	{ "deepseek-chat", 0.27, 1.1, 0.07 },
	{ "deepseek-reasoner", 0.55, 2.19, 0.14 },
	{ "deepseek-v4-flash", 0.3, 1.2, 0.006 },
	{ "deepseek-v4-pro", 1.32, 3.96, 0.044 },
	{ "codestral", 0.3, 0.9, 0.03 },
	{ "devstral-2512", 0.4, 2, 0.04 },
	{ "devstral-small", 0.1, 0.3, 0.1 },
	{ "mistral-medium-3-1", 0.4, 2, 0.04 },
	{ "mistral-medium-3-5", 1.5, 7.5, 0.15 },
	{ "kimi-k2", 0.6, 2.5, 0.15 },
	{ "kimi-k2-thinking-turbo", 1.15, 8, 0.15 },
	{ "kimi-k2-turbo", 1.15, 8, 0.15 },
	{ "kimi-k2-5", 0.6, 3, 0.1 },
	{ "kimi-k2-6", 0.95, 4, 0.16 },
	{ "kimi-k2-7-code", 0.95, 4, 0.19 },
	{ "kimi-k2-7-code-highspeed", 1.9, 8, 0.38 },
	{ "kimi-k3", 3, 15, 0.3 },
	{ "grok-4", 3, 15, 0.75 },
	{ "grok-4-fast", 0.2, 0.5, 0.05 },
	{ "grok-4-1-fast", 0.2, 0.5, 0.05 },
	{ "grok-4-3", 1.25, 2.5, 0.2, false, { 200000, 2, 2 } },
	{ "grok-4-5", 2, 6, 0.3, false, { 200000, 2, 2 } },
	{ "grok-4-6", 2, 6, 0.5, false, { 200000, 2, 2 } },
	{ "grok-4-7", 2, 6, 0.5, false, { 200000, 2, 2 } },
	{ "grok-code-fast-1", 0.2, 1.5, 0.02 },
	{ "glm-5-2", 1.4, 4.4, 0.26 },
	{ "glm-5-3", 1.4, 4.4, 0.26 },
	{ "glm-5-3-flash", 0.15, 0.5, 0.03 },
};

/* "gpt-5" stands for "gpt-5-codex" and "gpt-5-2025-08-07", but not for a later "gpt-5-9". */
static bool is_variant(struct sfs_str name, const char *model)
{
	if (!sfs_str_take(&name, model) || sfs_str_span(name, SFS_LETTERS SFS_DIGITS))
		return false;

	const size_t digits = sfs_str_take(&name, "-") ? sfs_str_span(name, SFS_DIGITS) : 0;

	return !digits || digits > 2;
}

/* Routers and clouds put their own names in front, as in "us.anthropic." or "openai/". */
static const struct list_price *find_list_price(const char *model)
{
	const char *slash = strrchr(model, '/');
	const char *start = strstr(model, "claude-") ? strstr(model, "claude-")
			    : slash		     ? slash + 1
						     : model;
	const struct list_price *best = NULL;
	char name[MODEL_MAX];
	size_t len = 0;

	for (; len < sizeof(name) && start[len]; len++)
		name[len] = (char)(start[len] == '.' ? '-' : tolower((unsigned char)start[len]));
	for (const struct list_price *row = list_prices; row < list_prices + SFS_COUNT(list_prices);
	     row++)
		if (len && *row->model == *name &&
		    is_variant((struct sfs_str){ name, len }, row->model) &&
		    (!best || strlen(row->model) > strlen(best->model)))
			best = row;
	return best;
}

static struct sfs_cost by_list(const struct sfs_usage *usage, const struct list_price *price,
			       bool is_one_request)
{
	const bool is_long =
		is_one_request && price->tier.above &&
		usage->input + usage->cache_read + usage->cache_write > price->tier.above;
	const uint64_t for_an_hour = SFS_MIN(usage->cache_write_1h, usage->cache_write);
	const double written = price->charges_writes
				       ? WRITE_FACTOR * (double)(usage->cache_write - for_an_hour) +
						 WRITE_1H_FACTOR * (double)for_an_hour
				       : (double)usage->cache_write;
	const double prompt = price->input * ((double)usage->input + written) +
			      price->cache_read * (double)usage->cache_read;
	const double reply = price->output * (double)usage->output;

	return (struct sfs_cost){ (is_long ? prompt * price->tier.input_factor +
						     reply * price->tier.output_factor
					   : prompt + reply) /
					  PRICED_TOKENS,
				  .is_estimate = true };
}

/* A model's own name wins, and then the first pattern that fits. */
static const json_object *find_setting(const json_object *prices, const char *model)
{
	if (sfs_json_get(prices, model))
		return sfs_json_get(prices, model);
	SFS_JSON_MEMBERS (member, prices)
		if (!fnmatch(sfs_json_key(member), model, 0))
			return sfs_json_value(member);
	return NULL;
}

static struct sfs_cost by_setting(const struct sfs_usage *usage, const json_object *price)
{
	const uint64_t for_an_hour = sfs_json_get(price, "cache_write_1h")
					     ? SFS_MIN(usage->cache_write_1h, usage->cache_write)
					     : 0;
	const struct {
		const char *key;
		uint64_t tokens;
	} parts[] = { { "input", usage->input },
		      { "output", usage->output },
		      { "cache_read", usage->cache_read },
		      { "cache_write", usage->cache_write - for_an_hour },
		      { "cache_write_1h", for_an_hour } };
	struct sfs_cost cost = { 0 };

	for (size_t i = 0; i < SFS_COUNT(parts); i++) {
		cost.dollars += sfs_json_number(price, parts[i].key) * (double)parts[i].tokens /
				PRICED_TOKENS;
		cost.unpriced += sfs_json_get(price, parts[i].key) ? 0 : parts[i].tokens;
	}
	return cost;
}

struct sfs_cost sfs_cost_of(const struct sfs_usage *usage, const char *model, bool is_one_request,
			    const json_object *prices)
{
	if (usage->cost > 0)
		return (struct sfs_cost){ usage->cost };

	const json_object *setting = find_setting(prices, model);
	const struct list_price *listed = setting ? NULL : find_list_price(model);

	return listed ? by_list(usage, listed, is_one_request) : by_setting(usage, setting);
}
