/* Private to core/context: what saving settings.json and plan.json have in common. */
#ifndef SFS_CONTEXT_DOCUMENT_H
#define SFS_CONTEXT_DOCUMENT_H

#include "core/base/json.h"

enum sfs_field_type {
	SFS_FIELD_TEXT,
	SFS_FIELD_FLAG,
	SFS_FIELD_WHOLE,
	SFS_FIELD_TEXTS,   /* trimmed; empty and repeated ones are dropped */
	SFS_FIELD_CHOICE,  /* trimmed and put in lower case; an empty one is dropped */
	SFS_FIELD_OBJECT,  /* with `fields` */
	SFS_FIELD_OBJECTS, /* a list of those */
	SFS_FIELD_ID,	   /* a string; a whole number becomes one */
};

/* A table of these ends with a zeroed one. Keys that it lacks are left as they are. */
struct sfs_field {
	const char *key;
	enum sfs_field_type type;
	bool is_required;
	const char *const *choices; /* ending with NULL */
	const struct sfs_field *fields;
};

/*
 * Checks and tidies `object` in place; the error names the key and what it may be. A value that
 * `old` has too passes unseen, since an agent may have written it by other rules.
 */
int sfs_fields_check(json_object *object, const json_object *old, const struct sfs_field *fields);

bool sfs_is_choice(const char *const *choices, const char *text);
void sfs_add_choices(struct sfs_buf *out, const char *const *choices); /* "a, b or c" */

/* Whether `a` and `b` have the same for `key`, or neither has it. */
bool sfs_same_member(const json_object *a, const json_object *b, const char *key);

/* Whether `b` has every member of `a`, leaving aside the key `ignored`, which may be NULL. */
bool sfs_is_covered_by(const json_object *a, const json_object *b, const char *ignored);

/* Sets the `updated_at` of `object`, which may be NULL: to `now` if it differs from `old`. */
void sfs_stamp(json_object *object, const json_object *old, sfs_time now);

/* These turn a saved file, in place, into what is to be stored in place of `old`. */
int sfs_settings_accept(json_object *saved, const json_object *old, sfs_time now);
int sfs_plan_accept(json_object *saved, const json_object *old, sfs_time now);

#endif
