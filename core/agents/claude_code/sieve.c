/* The two thirds of a history that the reader has no use for: second copies, and bookkeeping. */
#include "core/agents/claude_code/private.h"

#define KEYS(...)                 \
	(const char *const[])     \
	{                         \
		__VA_ARGS__, NULL \
	}
#define INNER(...)                       \
	(const struct sfs_inner_sieve[]) \
	{                                \
		__VA_ARGS__,             \
		{                        \
			0                \
		}                        \
	}

#define UNUSED_IN_RECORD                                                                         \
	"requestId", "slug", "snapshot", "sourceToolAssistantUUID", "thinkingMetadata", "todos", \
		"userType", "version"

static const struct sfs_sieve usage = { KEYS("inference_geo", "server_tool_use", "service_tier") };
static const struct sfs_sieve message = { KEYS("context_management", "role", "stop_reason",
					       "stop_sequence", "type"),
					  .inner = INNER({ "usage", &usage }) };
static const struct sfs_sieve details = { KEYS("annotations", "answers", "questions",
					       "structuredPatch", "type", "userModified"),
					  .keeps_keys = true };
static const struct sfs_sieve progress = { KEYS("agentId", "hookName", "type"),
					   .keeps_keys = true };
static const struct sfs_sieve record = {
	KEYS(UNUSED_IN_RECORD), .inner = INNER({ "message", &message },
					       { "toolUseResult", &details }, { "data", &progress })
};

/* A subagent's own records are inside those of progress. */
static const struct sfs_sieve reported = { KEYS(UNUSED_IN_RECORD),
					   .inner = INNER({ "message", &message }) };
static const struct sfs_sieve report = { KEYS("prompt"),
					 .inner = INNER({ "message", &reported },
							{ "normalizedMessages", &reported }) };
static const struct sfs_sieve record_of_part = {
	KEYS(UNUSED_IN_RECORD), .inner = INNER({ "message", &message }, { "data", &report })
};

const struct sfs_sieve *sfs_claude_sieve(const void *reader)
{
	return ((const struct sfs_claude_reader *)reader)->part ? &record_of_part : &record;
}

/* Blame needs the texts of a write, and a record of an unknown type is searched for text. */
bool sfs_claude_wants_whole(const json_object *sifted)
{
	const json_object *result = sfs_json_get(sifted, "toolUseResult");

	return sfs_json_is(result, "type", "create") || sfs_json_is(result, "type", "update") ||
	       sfs_json_flag(result, "userModified") ||
	       (sfs_json_get(sifted, "data") && !sfs_json_is(sifted, "type", "progress"));
}
