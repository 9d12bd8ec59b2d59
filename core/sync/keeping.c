/* A sync with the keeping around it, since only what is kept in the store can be sent. */
#include "core/sync/private.h"

#include "core/actions/keeper.h"
#include "core/actions/survey.h"

struct keeping {
	const struct sfs_config *config;
	const struct sfs_sync_options *options;

	/* What the last round of keeping came to. */
	struct sfs_keep_result kept;
	size_t left; /* the agents' sessions that are not to be kept */
};

static int keep_up(struct keeping *self)
{
	struct sfs_config config = *self->config;
	struct sfs_catalog *catalog;

	config.agents_only = true;
	sfs_keep_result_release(&self->kept);
	*self = (struct keeping){ self->config, self->options };

	const int err = sfs_catalog_open(&catalog, &config);

	if (!err)
		self->left = sfs_catalog_keep_up(&self->kept, catalog, self->options->progress,
						 (void *)"Keeping");
	sfs_catalog_close(catalog);
	SFS_EACH (sentence, &self->kept.replaced)
		self->options->warn(*sentence);
	return err;
}

void sfs_sync_add_traffic(struct sfs_sync_traffic *sum, const struct sfs_sync_traffic *more)
{
	sum->sessions += more->sessions;
	sum->entries += more->entries;
	sum->files += more->files;
	sum->checkpoints += more->checkpoints;
	sum->purges += more->purges;
	sum->bytes += more->bytes;
}

/* A session that arrives as kept may have files here too, which are then kept and sent. */
static int sync_twice(struct sfs_sync_report *report, struct keeping *self)
{
	struct sfs_sync_report second;
	int err = sfs_sync(report, self->config, self->options);

	if (err || !report->received.sessions)
		return err;
	err = keep_up(self);
	if (err || !(self->kept.sessions + self->kept.subagents))
		return err;
	err = sfs_sync(&second, self->config, self->options);
	sfs_sync_add_traffic(&report->received, &second.received);
	sfs_sync_add_traffic(&report->sent, &second.sent);
	report->failed = second.failed; /* those of the first were tried again */
	return !err && second.received.sessions ? keep_up(self) : err;
}

int sfs_keep_and_sync(struct sfs_sync_report *out, const struct sfs_config *config,
		      const struct sfs_sync_options *options)
{
	struct sfs_strings sent = { 0 };
	struct sfs_sync_options noting = *options;
	struct keeping self = { config, &noting };

	noting.sent = &sent;

	int err = keep_up(&self);

	if (!err)
		err = sync_twice(out, &self);
	if (!err)
		out->failed += self.kept.failures.count;
	if (!err && sent.count)
		out->secrets =
			sfs_count_selected_secrets(config, &(struct sfs_selection){ .ids = &sent });
	sfs_strings_release(&sent);
	if (self.left)
		sfs_sync_warn(options,
			      "not kept, and so not sent: %zu of the agents' sessions; see `sesfs "
			      "keep --all`",
			      self.left);
	SFS_EACH (failure, &self.kept.failures)
		sfs_sync_warn(options, "cannot keep %s", *failure);
	sfs_keep_result_release(&self.kept);
	return err;
}
