/* Prime Agent: pi's files, directly in sessions/. */
#include "core/agents/pi/read.h"

/* The reply that started a subagent is given the usage of both. */
static bool read_entry(struct sfs_pi_entry *entry)
{
	const json_object *usage = sfs_json_get(entry->json, "aggregateUsage");
	struct sfs_message reply = { 0 };
	sfs_id target = 0;

	if (!sfs_json_is(entry->json, "type", "child_usage_attributed"))
		return false;
	sfs_conversation_linked(entry->conversation, sfs_json_str(entry->json, "targetId"),
				&target);
	if (usage && sfs_conversation_get(&reply, entry->conversation, target) &&
	    reply.role == SFS_ASSISTANT) {
		reply.usage = sfs_pi_usage(usage);
		sfs_conversation_revise(entry->conversation, &reply);
	}
	sfs_message_release(&reply);
	return true;
}

static int read_session(struct sfs_conversation *conversation, const struct sfs_source *source)
{
	return sfs_pi_read(conversation, source,
			   &(const struct sfs_pi_dialect){ .read_entry = read_entry });
}

const struct sfs_agent sfs_prime_agent = {
	.name = "prime-agent",
	.title = "Prime Agent",
	.layout.dirs = { { .usual = "~/.prime/agent" }, { "PRIME_AGENT_SESSION_DIR" } },
	.layout.markers = { "sessions/", "*.jsonl" },
	.layout.sessions = { { "sessions/*.jsonl" }, { "*.jsonl", .unless = "sessions" } },
	.in_home = { ".prime" },
	.read = read_session,
	.tools = sfs_pi_tools,
};
