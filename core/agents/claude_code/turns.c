/*
 * The records form a tree with many false branches: parallel calls, their results, hooks and
 * progress all hang from whichever record was at hand. So only two things follow their parent link
 * exactly, and can start a branch: a prompt, and a reply given in place of another. Everything else
 * joins the end of the turn that its parent is in, in order of arrival.
 */
#include "core/agents/claude_code/private.h"

void sfs_claude_join_turn(struct sfs_claude_place *place)
{
	const struct sfs_claude_turns *turns = &place->reader->turns;

	place->turn = sfs_map_number(&turns->starts, place->parent, 0);
	if (place->turn)
		place->parent = sfs_map_number(&turns->ends, place->turn, 0);
}

/* Joins the turn unless a reply follows the parent in it: the link skips only results and hooks. */
void sfs_claude_pass_side_effects(struct sfs_claude_place *place)
{
	const struct sfs_conversation *conversation = place->conversation;
	const struct sfs_claude_turns *turns = &place->reader->turns;
	const sfs_id turn = sfs_map_number(&turns->starts, place->parent, 0);

	for (const struct sfs_item *item =
		     sfs_conversation_find(conversation, sfs_map_number(&turns->ends, turn, 0));
	     item && item->id != place->parent;
	     item = sfs_conversation_find(conversation, item->parent))
		if (sfs_map_find(&turns->answered, item->parent))
			return;
	sfs_claude_join_turn(place);
}

static void move_tip(const struct sfs_claude_place *place)
{
	sfs_claude_store_growing(&place->reader->replies, place->conversation);
	place->conversation->tip = place->parent;
}

static void take_tip(struct sfs_claude_place *place)
{
	struct sfs_claude_reader *reader = place->reader;

	place->parent = place->conversation->tip;
	if (!place->turn)
		place->turn = place->parent;
	sfs_map_insert(&reader->turns.starts, place->parent)->number = place->turn;
	sfs_map_insert(&reader->turns.ends, place->turn)->number = place->parent;
	reader->replies.last = 0;
	reader->is_replaying = false;
}

static void identify(struct sfs_claude_place *place, struct sfs_message *message)
{
	const sfs_id id = sfs_native_id(sfs_json_str(place->record, "uuid"), place->added++);

	message->id = message->id ? message->id : id;
	if (!message->time)
		message->time = sfs_json_time(place->record, "timestamp");
}

void sfs_claude_add(struct sfs_claude_place *place, struct sfs_message *message)
{
	move_tip(place);
	identify(place, message);
	sfs_conversation_append(place->conversation, message);
	take_tip(place);
}

void sfs_claude_add_unwrapped(struct sfs_claude_place *place, struct sfs_message *message)
{
	move_tip(place);
	identify(place, message);
	sfs_conversation_append_unwrapped(place->conversation, message, sfs_claude_code.wrappers);
	take_tip(place);
}

void sfs_claude_interpose(struct sfs_claude_place *place, struct sfs_message *message)
{
	move_tip(place);
	if (!message->time)
		message->time = sfs_json_time(place->record, "timestamp");
	sfs_conversation_interpose(place->conversation, message);
	take_tip(place);
}

void sfs_claude_clear_context(struct sfs_claude_place *place)
{
	place->parent = place->conversation->tip;
	place->turn = 0;
	place->reader->has_offered_plan = false;
	sfs_claude_interpose(place,
			     &(struct sfs_message){ .role = SFS_SYSTEM, .kind = SFS_COMPACTION });
}
