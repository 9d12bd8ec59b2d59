/* Telling the user that an agent will delete history, and asking once whether to keep it. */
#include "fs/cli/cli.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/mounts.h"

enum {
	KEPT_SHARE = 5 /* a kept copy takes about a fifth of the agent's files */
};

/* False if it was told before. The cache remembers, since looking never writes to the store. */
static bool note_told(const struct sfs_config *config, const char *topic)
{
	char *mark = sfs_sprintf("%s/told/%s", config->cache, topic);
	const bool is_first = !sfs_is_file(mark);

	if (is_first)
		sfs_file_write(mark, SFS_STR(""), 0);
	free(mark);
	return is_first;
}

static bool is_at_risk(const struct sfs_source_report *source)
{
	return source->agent->retention && source->sessions;
}

void sfs_warn_of_deletion(const struct sfs_config *config, const struct sfs_report *report)
{
	bool has_warned = false;

	SFS_EACH (source, &report->sources) {
		if (is_at_risk(source) && note_told(config, source->agent->name)) {
			sfs_say("%s", source->agent->retention);
			has_warned = true;
		}
	}
	if (has_warned)
		sfs_say("or let sesfs keep them: `sesfs mount --keep`, or \"keep\": true in %s",
			config->path);
}

static double size_of_new(struct sfs_map *counted, const char *path)
{
	struct stat st;

	return sfs_map_mark(counted, sfs_key(path)) && !stat(path, &st) ? (double)st.st_size : 0;
}

static double size_of_history(const struct sfs_report *report)
{
	struct sfs_map counted = { 0 };
	double bytes = 0;

	SFS_EACH (source, &report->sources) {
		struct sfs_scan scan = { source->agent, source->dir };

		if (source->sessions)
			sfs_agent_scan(&scan);
		SFS_EACH (found, &scan.found) {
			bytes += size_of_new(&counted, found->path);
			SFS_EACH (side_file, &found->side_files)
				bytes += size_of_new(&counted, *side_file);
		}
		sfs_scan_release(&scan);
	}
	sfs_map_release(&counted);
	return bytes;
}

/* False if no agent deletes anything. */
static bool explain(const struct sfs_config *config, const struct sfs_report *report)
{
	struct sfs_map named = { 0 };

	SFS_EACH (source, &report->sources) {
		if (is_at_risk(source) && sfs_map_mark(&named, sfs_key(source->agent->name))) {
			sfs_say("%s", source->agent->retention);
			note_told(config, source->agent->name);
		}
	}

	const bool has_any = named.count;

	if (has_any)
		sfs_say("a compressed copy of every session can be kept in your store, now and "
			"from now on.\n"
			"The %zu so far would take about %.0f MB in %s",
			report->collected[SFS_ALL],
			ceil(size_of_history(report) / KEPT_SHARE / 1e6), config->store);
	sfs_map_release(&named);
	return has_any;
}

/* A job in the background would be stopped by reading. */
static bool can_ask(void)
{
	return isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

/* The settings are often a symlink into a repository of dot-files. */
static void remember(struct sfs_config *config, bool keeps)
{
	char *path = sfs_path_resolve(config->path);
	struct sfs_buf text = { 0 };

	if (!config->settings)
		config->settings = json_object_new_object();
	sfs_json_set(config->settings, "keep", json_object_new_boolean(keeps));
	sfs_json_add_pretty(&text, config->settings);

	const int err = sfs_file_write(path, sfs_buf_str(&text), SFS_WRITE_DURABLE);

	if (err)
		sfs_say("warning: the answer holds only for this mount: %s", sfs_error_text(err));
	else
		sfs_say("%s now has \"keep\": %s", config->path, keeps ? "true" : "false");
	sfs_buf_release(&text);
	free(path);
}

int sfs_offer_keeping(struct sfs_cli *cli)
{
	struct sfs_config *config = &cli->config;
	struct sfs_report report;

	if (config->read_only || config->keep_all || sfs_json_get(config->settings, "keep") ||
	    !can_ask())
		return 0;

	const int err = sfs_cli_open(cli);

	if (err)
		return err;
	sfs_catalog_report(&report, cli->catalog);
	sfs_cli_close(cli);
	if (explain(config, &report)) {
		const bool keeps = !sfs_confirm("Keep them?");

		if (!feof(stdin))
			remember(config, keeps);
	}
	sfs_report_release(&report);
	return 0;
}
