/* What the commands share. A command is one file with one sfs_command, and one row in main.c. */
#ifndef SFS_CLI_CLI_H
#define SFS_CLI_CLI_H

#include "core/base/error.h"
#include "core/base/mounts.h"
#include "fs/tree/tree.h"

struct sfs_option {
	const char *name;  /* without the dashes */
	char letter;	   /* or 0 */
	const char *value; /* what its value is called, or NULL for a flag */
	const char *help;
};

struct sfs_cli;

struct sfs_command {
	const char *name;
	struct {
		const char *usage;  /* as in the usage line */
		size_t least, most; /* how many */
	} operands;
	const char *summary, *example;
	const struct sfs_option *options; /* ending with a zeroed one; or NULL */

	/*
	 * Returns 0, or an error, which is then printed; or SFS_EXIT_FAILED, having said why
	 * itself.
	 */
	int (*run)(struct sfs_cli *cli);

	bool takes_dashes; /* a word such as -x that is no option is an operand */
};

enum {
	SFS_EXIT_FAILED = 1,
	SFS_EXIT_USAGE = 2
};

#define SFS_ANY_NUMBER SIZE_MAX

struct sfs_given {
	const struct sfs_option *option;
	const char *value; /* "" for a flag */
};

enum sfs_mount_health {
	SFS_MOUNT_ANSWERS,
	SFS_MOUNT_STALE, /* its process has ended */
	SFS_MOUNT_SILENT /* its process is stopped or stuck, so whoever touches it hangs */
};

/* What came of asking a mount for its status.json. */
struct sfs_probe {
	char *mount_point;
	enum sfs_mount_health health;
	json_object *status; /* or NULL */
};

/* One run of the program. It owns what its functions open. */
struct sfs_cli {
	const struct sfs_command *command;
	SFS_ARRAY(const char *) operands;
	SFS_ARRAY(struct sfs_given) given;
	struct sfs_config config;
	struct sfs_catalog *catalog; /* both NULL until sfs_cli_open() */
	struct sfs_tree *tree;
	SFS_ARRAY(struct sfs_probe) probes;
};

extern const struct sfs_command sfs_mount_command, sfs_unmount_command, sfs_status_command,
	sfs_list_command, sfs_ls_command, sfs_cat_command, sfs_append_command, sfs_search_command,
	sfs_index_command, sfs_stats_command, sfs_fork_command, sfs_merge_command,
	sfs_compact_command, sfs_plans_command, sfs_history_command, sfs_resume_command,
	sfs_export_command, sfs_checkpoint_command, sfs_restore_command, sfs_sync_command,
	sfs_purge_command, sfs_check_command, sfs_keep_command, sfs_import_command,
	sfs_clean_command;

/* Both end with NULL or a zeroed row. */
extern const struct sfs_command *const sfs_commands[];
extern const struct sfs_option sfs_common_options[];

/* arguments.c */
int sfs_cli_parse(struct sfs_cli *cli, char *const *argv);
const char *sfs_cli_option(const struct sfs_cli *cli,
			   const char *name); /* its last value, or NULL */
int sfs_cli_number(uint64_t *out, const struct sfs_cli *cli,
		   const char *name);				      /* leaves `*out` if absent */
const char *sfs_cli_operand(const struct sfs_cli *cli, size_t index); /* or NULL */

/* Prints a mistake in the command line, and returns SFS_EXIT_USAGE. */
int sfs_cli_misuse(const struct sfs_cli *cli, const char *format, ...) SFS_PRINTF(2, 3);

/* help.c */
void sfs_print_overview(void);
void sfs_print_help(const struct sfs_command *command);
bool sfs_is_near(const char *typed, const char *word); /* a likely slip of the fingers */

/* manual.c and complete.c */
void sfs_print_manual(void);
int sfs_complete(struct sfs_cli *cli, char *const *words, size_t count);

/* places.c. Opening loads the settings and finds the sessions; the other two do it if need be. */
bool sfs_takes_paths(const struct sfs_command *command);
int sfs_cli_configure(struct sfs_cli *cli);
int sfs_cli_open(struct sfs_cli *cli);
int sfs_cli_complete(struct sfs_cli *cli); /* opens, and reads every session not yet counted */

/*
 * Finds a PATH: one of the tree, a real one inside a mount, or one that starts with a session's
 * name, id, id prefix or `last`. The caller drops it.
 */
int sfs_cli_find(struct sfs_file **out, struct sfs_cli *cli, const char *path);

/* The same for a file; a session or a position stands for its file `usual`. */
int sfs_cli_find_file(struct sfs_file **out, struct sfs_cli *cli, const char *path,
		      const char *usual);

/* The same for something in a session, whose card and position are then the file's. */
int sfs_cli_find_session(struct sfs_file **out, struct sfs_cli *cli, const char *path);

/* Where a session is in the tree, such as all/NAME. The caller frees it. */
char *sfs_cli_row_path(const struct sfs_row *row);

/* mounts.c */
char *sfs_resolve_mount_point(const char *dir); /* NULL gives the default; the caller frees it */
int sfs_unmount(const char *mount_point, bool lazily);

/* probe.c. Each mount is asked once, and waited for a few seconds. `cli` owns what it gave. */
struct sfs_probe sfs_cli_probe(struct sfs_cli *cli, const char *mount_point);
void sfs_cli_release_probes(struct sfs_cli *cli);

/* -ETIMEDOUT, with advice, if `path` leads into a silent mount. Call it before touching `path`. */
int sfs_cli_check_reachable(struct sfs_cli *cli, const char *path);

/* terminal.c */
enum sfs_colour {
	SFS_NORMAL,
	SFS_BOLD,
	SFS_DIM,
	SFS_RED,
	SFS_GREEN,
	SFS_YELLOW,
	SFS_CYAN
};

const char *sfs_colour(enum sfs_colour colour); /* "" unless stdout is a terminal that wants it */
size_t sfs_terminal_columns(void);		/* 0 unless stdout is a terminal */
int sfs_print(struct sfs_str text);		/* to stdout */
int sfs_print_buf(struct sfs_buf *text);	/* and releases it */
int sfs_print_path(const char *path);		/* as a line, made harmless for a terminal */
void sfs_say(const char *format, ...) SFS_PRINTF(1, 2); /* "sesfs: …" to stderr, made harmless */
void sfs_say_waiting(const char *holder);		/* for sfs_lock_announce_waits() */
void sfs_add_cell(struct sfs_buf *out, const char *text, size_t columns); /* cut or padded to fit */
struct sfs_word sfs_age(sfs_time time);					  /* "2 hours ago" */

/* Asks on stderr. Anything but a yes on stdin is -ECANCELED. */
int sfs_confirm(const char *question);

/* A sfs_progress_fn whose context is a label. It draws on stderr, if that is a terminal. */
void sfs_show_progress(void *label, size_t done, size_t total);

#endif
