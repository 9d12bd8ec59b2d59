/* What the commands share. A command is one file with one sfs_command, and one row in main.c. */
#ifndef SFS_CLI_CLI_H
#define SFS_CLI_CLI_H

#include "core/actions/list.h"
#include "core/actions/summarise.h"
#include "core/base/error.h"
#include "core/base/mounts.h"
#include "core/search/recall.h"
#include "fs/fuse/mount_point.h"
#include "fs/tree/typed.h"

struct sfs_option {
	const char *name;  /* without the dashes */
	char letter;	   /* or 0 */
	const char *value; /* what its value is called, or NULL for a flag */
	const char *help;
	const char *const *choices; /* the only values that it takes, ending with NULL; or NULL */
};

#define SFS_OPTIONS_MAX 15

struct sfs_cli;

struct sfs_command {
	const char *name;
	struct {
		const char *usage;  /* as in the usage line */
		size_t least, most; /* how many */
	} operands;
	const char *summary, *example;
	struct sfs_option options[SFS_OPTIONS_MAX + 1]; /* they end at the first without a name */

	/* Returns 0, an error for main() to print, or an exit status after saying why itself. */
	int (*run)(struct sfs_cli *cli);

	bool takes_dashes; /* a word such as -x that is no option is an operand */
	bool takes_masked; /* a path in a masked mount, which then masks all that it prints */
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

/* One run of the program. It owns whatever the functions that take it give out. */
struct sfs_cli {
	const struct sfs_command *command;
	SFS_ARRAY(const char *) operands;
	SFS_ARRAY(struct sfs_given) given;
	struct sfs_config config;
	struct sfs_catalog *catalog; /* both NULL until sfs_cli_open() */
	struct sfs_tree *tree;
	SFS_ARRAY(struct sfs_file *) files;
	struct sfs_strings paths;
	struct sfs_map probes; /* by the sfs_key() of a mount point */
};

extern const struct sfs_command sfs_mount_command, sfs_unmount_command, sfs_status_command,
	sfs_list_command, sfs_ls_command, sfs_cat_command, sfs_append_command, sfs_search_command,
	sfs_recall_command, sfs_index_command, sfs_stats_command, sfs_fork_command,
	sfs_merge_command, sfs_compact_command, sfs_plans_command, sfs_history_command,
	sfs_resume_command, sfs_export_command, sfs_checkpoint_command, sfs_restore_command,
	sfs_sync_command, sfs_purge_command, sfs_check_command, sfs_keep_command,
	sfs_import_command, sfs_clean_command, sfs_blame_command, sfs_secrets_command;

/* Both end with NULL or a zeroed row. */
extern const struct sfs_command *const sfs_commands[];
extern const struct sfs_option sfs_common_options[];

/* arguments.c. A function that fills in `*out` leaves it alone if the option is not given. */
int sfs_cli_parse(struct sfs_cli *cli, char *const *argv);
const char *sfs_cli_operand(const struct sfs_cli *cli, size_t index);	 /* or NULL */
const char *sfs_cli_option(const struct sfs_cli *cli, const char *name); /* the last, or NULL */
const char *sfs_cli_path_option(struct sfs_cli *cli, const char *name);	 /* made absolute */
const char *sfs_cli_mount_point(struct sfs_cli *cli);			 /* given or default */
int sfs_cli_number(uint64_t *out, const struct sfs_cli *cli, const char *name);

/* The option spelt `word`, as in --limit or -n. If there is none, it may set `*near` to a guess. */
const struct sfs_option *sfs_cli_find_option(const char **near, const struct sfs_cli *cli,
					     struct sfs_str word);

/* The place of the option's value among its choices, or 0 if it was not given. */
int sfs_cli_choice(const struct sfs_cli *cli, const char *name);

/* Prints a mistake in the command line, and gives SFS_EXIT_USAGE. */
#define sfs_cli_misuse(cli, ...) (sfs_say(__VA_ARGS__), sfs_cli_suggest_help(cli), SFS_EXIT_USAGE)
void sfs_cli_suggest_help(const struct sfs_cli *cli);

/* scope.c: the options that narrow `list` and `stats`. */
#define SFS_SCOPE_OPTIONS                                                                    \
	{ "since", 0, "WHEN", "from this day or time on; also today, yesterday, 7d or 2w" }, \
		{ "until", 0, "WHEN", "to the end of this day, or up to this time" },        \
		{ "project", 0, "NAME", "only this project's, by its name or directory" },   \
	{                                                                                    \
		"agent", 0, "FORMAT", "only this agent's"                                    \
	}

int sfs_cli_period(struct sfs_period *out, const struct sfs_cli *cli);
const char *sfs_cli_project(struct sfs_cli *cli);     /* or NULL */
const char *sfs_cli_agent(const struct sfs_cli *cli); /* or NULL. Warns of an unknown one */

/* help.c */
void sfs_print_overview(void);
void sfs_print_help(const struct sfs_command *command);
bool sfs_is_near(const char *typed, const char *word); /* a likely slip of the fingers */

/* manual.c and complete.c */
void sfs_print_manual(void);
void sfs_print_completions(struct sfs_cli *cli, char *const *words, size_t count);

/* open.c. Each of these three starts with the one before it, unless that is done. */
int sfs_cli_configure(struct sfs_cli *cli); /* loads the settings */
int sfs_cli_open(struct sfs_cli *cli);	    /* finds the sessions */
int sfs_cli_complete(struct sfs_cli *cli);  /* reads every session not yet counted */
void sfs_cli_close(struct sfs_cli *cli);    /* the catalog, the tree and its files */
bool sfs_takes_paths(const struct sfs_command *command);

/* Opens, and finds a PATH as sfs_tree_find() does. */
int sfs_cli_find(struct sfs_file **out, struct sfs_cli *cli, const char *path);

/* The same for a file; a session or a position stands for its transcript. */
int sfs_cli_find_file(struct sfs_file **out, struct sfs_cli *cli, const char *path);

/* The same for something in a session, whose card and position are then the file's. */
int sfs_cli_find_session(struct sfs_file **out, struct sfs_cli *cli, const char *path);

/* Adds the id of each operand's session, once. */
int sfs_cli_find_ids(struct sfs_strings *out, struct sfs_cli *cli);

/* Asks each mount only once. */
struct sfs_probe sfs_cli_probe(struct sfs_cli *cli, const char *mount_point);

/* -ETIMEDOUT, with advice, if `path` leads into a silent mount. Call it before touching `path`. */
int sfs_cli_check_reachable(struct sfs_cli *cli, const char *path);

/* hits.c */
struct sfs_asking {
	uint64_t limit; /* without --limit */
	void (*remark)(const struct sfs_hits *hits,
		       const struct sfs_query *query); /* after the hits */
	bool recalls;
};

int sfs_cli_ask(struct sfs_cli *cli, const struct sfs_asking *asking);
void sfs_say_if_partial(size_t unsearched);

/* list.c and picker.c. `columns` is the terminal's width, or 0 for a program. */
void sfs_add_list_heading(struct sfs_buf *out, size_t columns);
void sfs_add_list_entry(struct sfs_buf *out, const struct sfs_list_entry *entry, size_t columns);
struct sfs_card *sfs_pick_session(struct sfs_catalog *catalog); /* NULL if the user gives up */

/* merge.c: the options that it shares with `compact`. */
#define SFS_SUMMARY_OPTIONS                                                             \
	{ "focus", 0, "TEXT", "what the summary should attend to" },                    \
		{ "summarizer", 0, "CMD",                                               \
		  "pipe the messages to this shell command, and take what it prints" }, \
	{                                                                               \
		"summary-file", 0, "FILE",                                              \
			"take the summary from this file; - is the standard input"      \
	}

int sfs_cli_summarizer(struct sfs_summarizer *out, const struct sfs_cli *cli);

/* terminal.c. A failure to print is remembered, and fails the run at its end if not before. */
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
size_t sfs_columns_of(int fd);
int sfs_print(struct sfs_str text); /* to stdout */
int sfs_printf(const char *format, ...) SFS_PRINTF(1, 2);
int sfs_print_buf(struct sfs_buf *text); /* and releases it */
int sfs_print_path(const char *path);	 /* as a line, made harmless for a terminal */
int sfs_flush(void);
void sfs_say(const char *format, ...) SFS_PRINTF(1, 2); /* "sesfs: …" to stderr, made harmless */
void sfs_say_each(const char *prefix, const struct sfs_strings *sentences);
void sfs_say_waiting(const char *holder); /* for sfs_lock_announce_waits() */
void sfs_add_cell(struct sfs_buf *out, const char *text, size_t columns); /* cut or padded to fit */
struct sfs_word sfs_age(sfs_time time);					  /* "2 hours ago" */

/* Prints where a session is in the tree, or one of its branches if `branch` is not NULL. */
void sfs_print_place(struct sfs_card *card, const char *branch);

/* Adds `word` as a shell reads it back, and so that it cannot drive a terminal. */
void sfs_add_quoted(struct sfs_buf *out, const char *word);

/* retention.c. The first speaks once of each agent; the second asks only at a terminal. */
void sfs_warn_of_deletion(const struct sfs_config *config, const struct sfs_report *report);
int sfs_offer_keeping(struct sfs_cli *cli);

/* Asks on stderr. Anything but a yes on stdin is -ECANCELED. */
int sfs_confirm(const char *question);

/* A sfs_progress_fn whose context is a label. It draws on stderr, if that is a terminal. */
void sfs_show_progress(void *label, size_t done, size_t total);

#endif
