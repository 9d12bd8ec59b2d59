#include "fs/fuse/mount.h"

#include <signal.h>
#include <unistd.h>

#include "core/actions/keeper.h"
#include "core/base/error.h"
#include "core/git/historian.h"
#include "core/search/search.h"
#include "fs/fuse/server.h"
#include "fs/fuse/watchdog.h"

enum {
	WORKERS_MAX = 64,
	READ_AHEAD_WAIT_MS = 1000
};

static int open_session(struct sfs_server *server, const struct sfs_mount_options *options)
{
	const char *more = options->fuse_options;
	/* Modes mean nothing by themselves, and have to once other users can get in. */
	char *text = sfs_sprintf("-ofsname=sesfs,subtype=sesfs,noatime%s%s%s%s",
				 server->config->read_only ? ",ro" : "",
				 more && strstr(more, "allow_other") ? ",default_permissions" : "",
				 more ? "," : "", more ? more : "");
	char program[] = "sesfs";
	char *argv[] = { program, text, NULL };
	struct fuse_args args = FUSE_ARGS_INIT(2, argv);

	server->session = fuse_session_new(&args, &sfs_operations, sizeof(sfs_operations), server);
	fuse_opt_free_args(&args);
	free(text);
	return server->session ? 0 : sfs_fail(EINVAL, "libfuse refused the mount options");
}

/* A signal has to reach the thread that runs the loop, so the others start with them blocked. */
static int start_threads(struct sfs_server *server, struct sfs_catalog *catalog)
{
	sigset_t all;
	sigset_t before;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int err = sfs_notifier_start(server);

	if (!err)
		err = sfs_catalog_go_live(catalog, READ_AHEAD_WAIT_MS);
	if (!err)
		err = sfs_keeper_start(catalog);
	if (!err)
		err = sfs_indexer_start(sfs_tree_index(server->tree));
	if (!err)
		err = sfs_historian_start(catalog, sfs_tree_log_error, server->tree);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err;
}

static int serve(struct sfs_server *server, struct sfs_catalog *catalog,
		 const struct sfs_mount_options *options)
{
	struct fuse_loop_config *loop = fuse_loop_cfg_create();

	if (!loop)
		sfs_out_of_memory();
	fuse_loop_cfg_set_max_threads(loop, WORKERS_MAX);
	options->ready(options->context, catalog);

	const int result = fuse_session_loop_mt(server->session, loop);

	fuse_loop_cfg_destroy(loop);
	return result < 0 ? sfs_fail(-result, "the mount failed: %s", strerror(-result)) : 0;
}

static int mount_and_serve(struct sfs_server *server, struct sfs_catalog *catalog,
			   const struct sfs_mount_options *options,
			   const struct sfs_watchdog *watchdog)
{
	if (fuse_set_signal_handlers(server->session))
		return sfs_fail(EIO, "cannot handle signals");
	sfs_catalog_subscribe(catalog,
			      (struct sfs_subscriber){ server, .changed = sfs_card_changed });

	int err = start_threads(server, catalog);

	if (!err && fuse_session_mount(server->session, options->mount_point))
		err = sfs_fail(EPERM, "cannot mount on %s", options->mount_point);
	if (!err) {
		sfs_watchdog_arm(watchdog, options->mount_point);
		err = serve(server, catalog, options);
	}

	/* Unmounting comes first: it fails any request that another thread is waiting on. */
	fuse_session_unmount(server->session);
	sfs_catalog_stop(catalog);
	sfs_notifier_stop(server->notifier);
	fuse_remove_signal_handlers(server->session);
	return err;
}

int sfs_mount_run(const struct sfs_config *config, const struct sfs_mount_options *options)
{
	struct sfs_server server = {
		.config = config, .pid = getpid(), .uid = getuid(), .gid = getgid()
	};
	const struct sfs_watchdog watchdog = sfs_watchdog_start();
	struct sfs_catalog *catalog = NULL;

	server.notifier = sfs_notifier_new(config->read_only ? NULL : options->mount_point);

	int err = open_session(&server, options);

	if (!err)
		err = sfs_catalog_open(&catalog, config);
	if (!err) {
		server.tree = sfs_tree_new(catalog, options->mount_point);
		server.listings = sfs_listings_new();
		server.locks = sfs_locks_new();
		sfs_inodes_init(&server);
		err = mount_and_serve(&server, catalog, options, &watchdog);
		sfs_locks_free(server.locks);
		sfs_handles_release(&server);
		sfs_inodes_release(&server);
		sfs_listings_free(server.listings);
		sfs_tree_free(server.tree);
	}
	if (server.session)
		fuse_session_destroy(server.session);
	sfs_catalog_close(catalog);
	sfs_notifier_free(server.notifier);
	sfs_watchdog_stop(&watchdog);
	return err;
}
