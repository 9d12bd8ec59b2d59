/* Private to fs/tree. Each kind of file has an sfs_file_type, which is a row of its directory. */
#ifndef SFS_TREE_TYPES_H
#define SFS_TREE_TYPES_H

#include <pthread.h>

#include "core/session/write.h"
#include "fs/tree/tree.h"

/* A basis is what a file is rendered from: its session and position at one moment, if any. */
struct sfs_basis {
	const struct sfs_file *file;
	struct sfs_state *state;
	struct sfs_position at;
	sfs_time mtime; /* `compose` or `render` may change it */
};

/* Text written to a file, with its session locked. */
struct sfs_writing {
	const struct sfs_file *file;
	struct sfs_session *session;
	struct sfs_str text;
	uint64_t first_line;
	struct sfs_prior_write *prior;
};

enum sfs_type_flag {
	SFS_UNLISTED = 1 << 0,
	SFS_TAKES_SCRATCH = 1 << 1, /* a directory in which any other name is an ordinary file */
	SFS_NO_UNLINK = 1 << 2,	    /* it cannot even step aside */
	SFS_ONLY_APPENDS = 1 << 3,  /* however it is opened; and the bytes are taken as they are */
	SFS_APPENDS_LINES = 1 << 4, /* each appended line is committed as it is written */
	SFS_SAVES_LINE = 1 << 5,    /* it is one line, and is saved as soon as that is whole */
	SFS_EXECUTABLE = 1 << 6,
	SFS_READ_ONLY = 1 << 7,	       /* a directory in which no name can even step aside */
	SFS_SAVES_OBJECT = 1 << 8,     /* it is one JSON object, saved as soon as that is whole */
	SFS_OF_FAMILY = 1 << 9,	       /* it changes with its session's subagents too */
	SFS_ALWAYS_RESOLVES = 1 << 10, /* `is_present` says only whether it is listed */
};

struct sfs_file_type {
	const char *name; /* as a row; NULL if its directory names it */
	mode_t kind;
	unsigned flags;

	/* Optional, for a row that comes and goes. */
	bool (*is_present)(struct sfs_file *dir);

	/* A symlink has either. */
	const char *target;
	int (*find_target)(char **out, const struct sfs_basis *basis);
	int (*retarget)(const struct sfs_file *file, const char *target);

	/*
	 * A regular file has `compose`, which adds all its bytes, or `render`, whose text is made
	 * only as it is read. It is writable if it has `save` or `append`.
	 */
	int (*compose)(struct sfs_buf *out, struct sfs_basis *basis);
	int (*render)(struct sfs_text **out, struct sfs_basis *basis);
	int (*save)(const struct sfs_writing *writing);
	int (*append)(const struct sfs_writing *writing);
	int (*check_appended)(struct sfs_str lines, uint64_t first_line); /* to refuse early */

	/* A directory: fixed rows, ending with NULL, and whatever these two add. */
	const struct sfs_file_type *const *rows;
	int (*lookup)(struct sfs_file **out, struct sfs_file *dir, const char *name);
	int (*list)(struct sfs_listing *out, struct sfs_file *dir);
	uint64_t (*stamp)(const struct sfs_file *dir); /* optional; changes with the listing */
	int (*mkdir)(struct sfs_file *dir, const char *name, const struct sfs_caller *caller);
	int (*rmdir)(struct sfs_file *dir, struct sfs_file *child);
	int (*rename)(const struct sfs_file *child, struct sfs_file *new_dir, const char *new_name);

	int detail; /* whatever tells apart types that share their functions */
};

/* A type written in place, in a table of rows. */
#define SFS_ROW(...) (&(const struct sfs_file_type){ __VA_ARGS__ })

/* A file does not change once the lookup that made it has returned. */
struct sfs_file {
	atomic_uint owners;
	const struct sfs_file_type *type;
	struct sfs_tree *tree;
	struct sfs_file *parent; /* held */
	char *name;
	uint64_t ino;

	struct sfs_card *card; /* from the parent, as `position` is */
	char *position;
	char *target;
	struct sfs_card *dated_by; /* for a symlink: the session that it leads to */
	sfs_time moved;		   /* for a position, whose time is not its session's */
	uint32_t n;		   /* of the message that it shows */
	int fd;			   /* of a scratch file, with O_PATH; else -1 */
	mode_t scratch_mode;
};

struct sfs_aside {
	uint64_t dir, name; /* an inode number and an sfs_key() */
	int64_t until;	    /* in ticks */
};

struct sfs_tree {
	struct sfs_catalog *catalog;
	struct sfs_index *index;
	const struct sfs_config *config;
	char *mount_point;
	struct sfs_file *root;
	sfs_time started;
	_Atomic uint64_t completed; /* 1 + the generation at which the catalog was last complete */

	pthread_mutex_t checkpoints_lock;
	struct sfs_repo *checkpoints; /* NULL until files/ needs it */

	pthread_mutex_t lock; /* guards the rest */
	SFS_ARRAY(struct sfs_aside) asides;
	struct sfs_groups *groups;
	struct sfs_searches *searches;
	struct sfs_replays *replays;
	struct sfs_buf unsaved_errors; /* lines that the store could not take */
};

/* `key` decides the inode number: the name, unless the file can be renamed. */
SFS_NONNULL struct sfs_file *sfs_file_new(struct sfs_file *dir, const struct sfs_file_type *type,
					  const char *name, const char *key);
uint64_t sfs_child_ino(const struct sfs_file *dir, const char *key);
void sfs_listing_add(struct sfs_listing *listing, const struct sfs_file *dir, mode_t kind,
		     const char *name, const char *key);

void sfs_listing_sort(struct sfs_listing *listing);

/* The path from the directory of type `top` to `file`, or to `name` in it; NULL if it is empty. */
char *sfs_path_below(const struct sfs_file_type *top, const struct sfs_file *file,
		     const char *name);

/* Reads every session of which only the start is known. Costs nothing while none has changed. */
void sfs_tree_complete(struct sfs_tree *tree);

/* A symlink called `name` to a session's directory, or to `inside` it if that is not NULL. */
int sfs_link_to_session(struct sfs_file **out, struct sfs_file *dir, const char *name,
			struct sfs_card *card, const char *inside);

int sfs_basis_open(struct sfs_basis *out, const struct sfs_file *file);
void sfs_basis_close(struct sfs_basis *basis);

/* Looks past scratch files and names that have stepped aside. */
int sfs_lookup_generated(struct sfs_file **out, struct sfs_file *dir, const char *name);
int sfs_walk_from(struct sfs_file **out, struct sfs_file *dir, const char *path, bool follow);

/* aside.c: a generated name that was unlinked or renamed away is hidden for a second. */
void sfs_step_aside(const struct sfs_file *dir, const char *name);
void sfs_come_back(const struct sfs_file *dir, const char *name); /* NULL for all of them */
bool sfs_is_aside(const struct sfs_file *dir, const char *name);  /* NULL for any */

/* scratch.c */
char *sfs_scratch_name(const struct sfs_file *dir, const char *name); /* the real path */
int sfs_scratch_lookup(struct sfs_file **out, struct sfs_file *dir, const char *name);
void sfs_scratch_list(struct sfs_listing *out, struct sfs_file *dir);

/* -ENOTEMPTY, naming one, if there are scratch files in a position or a directory below it. */
int sfs_scratch_check_none(struct sfs_file *position);

/* errors.c: logs and returns `err`, and saves `text`, which was refused, unless it is empty. */
int sfs_refuse(int err, const struct sfs_file *file, const char *name, struct sfs_str text);

void sfs_groups_free(struct sfs_groups *groups);
void sfs_searches_free(struct sfs_searches *searches);
void sfs_replays_free(struct sfs_replays *replays);

/* For a directory that holds sessions, or symlinks to them: an unlisted .rgignore. */
extern const struct sfs_file_type *const sfs_rows_above_sessions[];

extern const struct sfs_file_type sfs_root_type, sfs_session_type, sfs_position_type, sfs_head_type,
	sfs_scratch_type;
extern const struct sfs_file_type sfs_all_type, sfs_subagents_type, sfs_trash_type;
extern const struct sfs_file_type sfs_latest_type, sfs_recent_type, sfs_by_id_type,
	sfs_children_type;
extern const struct sfs_file_type sfs_by_agent_type, sfs_by_project_type, sfs_by_tag_type,
	sfs_by_date_type, sfs_by_git_branch_type, sfs_search_type, sfs_recall_type, sfs_chat_type,
	sfs_index_type;
extern const struct sfs_file_type sfs_errors_type, sfs_branches_type, sfs_bookmarks_type,
	sfs_current_type;
extern const struct sfs_file_type sfs_transcript_type, sfs_messages_type, sfs_attachments_type,
	sfs_append_type, sfs_slices_type;
extern const struct sfs_file_type sfs_context_md_type, sfs_context_jsonl_type, sfs_settings_type,
	sfs_plan_type, sfs_checklist_type, sfs_insights_type, sfs_files_type;
extern const struct sfs_file_type sfs_changes_type, sfs_written_type, sfs_by_file_type,
	sfs_by_commit_type;

/* context.c: compacts the branch that has just taken an append, if that is due. */
int sfs_compact_after_append(const struct sfs_writing *writing);

/* kind.c: -EINVAL unless the session that `file` is in may have `kind`, which may be NULL. */
int sfs_check_kind(const struct sfs_file *file, const char *kind);

/* position.c. The second appends `messages` unless `err`, and releases them. */
int sfs_save_with(const struct sfs_writing *writing, sfs_planner plan);
int sfs_append_parsed(const struct sfs_writing *writing, struct sfs_messages *messages, int err);

/* If a save has only just made `position` and made it current: the branch saved to. Else NULL. */
struct sfs_file *sfs_just_forked_from(const struct sfs_file *position);

/* Finds "@12" or "@ID" in a session or a position. */
int sfs_lookup_at(struct sfs_file **out, struct sfs_file *dir, const char *name);

#endif
