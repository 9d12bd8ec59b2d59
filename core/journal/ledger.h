/*
 * A ledger is what a journal's entries add up to: messages, and registers. A register is a key with
 * a value, such as a branch's tip. Each write to it names the writes that it replaces, and a write
 * that none has replaced is a head. After a merge a register can have several heads, and the last
 * in the journal's order wins. Notes and tags are the exception: their heads are joined.
 */
#ifndef SFS_JOURNAL_LEDGER_H
#define SFS_JOURNAL_LEDGER_H

#include "core/journal/aliases.h"
#include "core/journal/journal.h"
#include "core/message/item.h"
#include "core/message/meta.h"

struct sfs_head {
	uint64_t sum, clock;
	sfs_time time;
	json_object *value; /* NULL for null */
};

struct sfs_register {
	char *key;
	SFS_ARRAY(struct sfs_head) heads; /* never empty; the winner is last */
	json_object *joined; /* the value of notes or tags that have several heads, or NULL */
	uint64_t first_clock;
};

struct sfs_stored {
	struct sfs_item item; /* with a length of 0, it stands in for a message that was lost */
	uint64_t saved_to;    /* sfs_key() of the branch that a save made it for, or 0 */
	uint64_t output;      /* tokens, in its usage */
	uint32_t elder;	      /* 1 + the index of its previous adopted sibling, or 0 */
	bool is_adopted;      /* its text is an agent's */
	bool is_copy;	      /* it shares the text of its origin */
	bool gave_way;	      /* it was written with the id that another machine's version has */
};

/* One write to session/kept. docs/journal.md has the members. */
struct sfs_keeping {
	const char *manifest; /* NULL where the journal holds the messages */
	const char *copy;
	uint64_t stamp, tips; /* the second as sfs_tips_digest() gives it */
	sfs_time time;
	bool is_apart;
};

/* One write to a register, for log.txt. Values that are not short text are NULL. */
struct sfs_log_line {
	sfs_time time;
	const char *what, *key, *before, *after;
};

/* Set the first two fields and zero the rest. Owns everything in it. */
struct sfs_ledger {
	sfs_measure_fn measure;
	sfs_effects_fn note_effects; /* or NULL */

	SFS_ARRAY(struct sfs_stored) messages; /* parents come first */
	SFS_ARRAY(struct sfs_register *) registers;
	SFS_ARRAY(struct sfs_register *) meta_registers, left_registers; /* meta/ and left/ alone */
	SFS_ARRAY(struct sfs_log_line) log;
	SFS_ARRAY(struct sfs_keeping) keepings;
	SFS_ARRAY(sfs_id) kept_tips; /* ends of the agent's paths that only the journal may hold */
	struct sfs_meta written;     /* what the messages made here add to the session's */
	uint64_t changes;     /* completed changes, not counting adoptions of an agent's messages */
	uint64_t writes;      /* changes that brought a message */
	uint64_t last_switch; /* the clock when the user last changed `current` */
	uint64_t digest;      /* of the set of entries */
	uint64_t revisions;   /* grows whenever an earlier message changes */
	sfs_time last_change;

	struct sfs_map positions, by_key, words;
	struct sfs_map youngest; /* a parent's id to the `elder` of its next adopted child */
	struct sfs_aliases aliases;
	struct sfs_arena strings;
};

/* The journal reader that adds each entry to `ledger`. */
struct sfs_journal_reader sfs_ledger_reader(struct sfs_ledger *ledger);
void sfs_ledger_release(struct sfs_ledger *ledger); /* leaves it empty and usable */

/* Results are valid until the journal is next read. */
const struct sfs_stored *sfs_ledger_message(const struct sfs_ledger *ledger, sfs_id id);
const struct sfs_register *sfs_ledger_register(const struct sfs_ledger *ledger, const char *group,
					       const char *name);
json_object *sfs_ledger_value(const struct sfs_ledger *ledger, const char *group, const char *name);

static inline const struct sfs_head *sfs_register_winner(const struct sfs_register *reg)
{
	return &reg->heads.items[reg->heads.count - 1];
}

static inline json_object *sfs_register_value(const struct sfs_register *reg)
{
	return reg->joined ? reg->joined : sfs_register_winner(reg)->value;
}

uint64_t sfs_tips_digest(const json_object *tips); /* of that member of session/kept */

/* Reads a stored message into the empty `out`. Safe from any thread. */
int sfs_ledger_load(struct sfs_message *out, int journal_fd, const struct sfs_item *item);

#endif
