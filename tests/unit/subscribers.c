#include "tests/support/world.h"

#include <semaphore.h>

#include "core/catalog/live.h"
#include "tests/support/history.h"

/* Writes down what a subscriber is told. */
struct listener {
	struct sfs_catalog *catalog;
	struct sfs_buf heard;
	char *title; /* in the row, when it last changed */
};

static void note_change(void *context, struct sfs_card *card)
{
	struct listener *listener = context;
	struct sfs_row row = sfs_card_row(card);

	sfs_set_string(&listener->title, row.summary->meta.title);
	sfs_row_release(&row);
}

static void note_keeping(void *context, struct sfs_card *card)
{
	sfs_buf_printf(&((struct listener *)context)->heard, "kept %s;", sfs_card_id(card));
}

static void note_closing(void *context)
{
	struct listener *listener = context;
	struct sfs_state *state;

	assert_ok(sfs_card_state(&state, sfs_catalog_by_id(listener->catalog, "a")));
	sfs_buf_printf(&listener->heard, "closing with %s;", state->meta.title);
	sfs_state_drop(state);
}

TEST(each_subscriber_hears_changes_until_the_stop_and_the_rest_until_the_close)
{
	struct listener listeners[2] = { 0 };
	struct world world;

	agent_session("a", "apple|pear");
	agent_session("b", "plum");
	world_open(&world, "store");
	for (size_t i = 0; i < SFS_COUNT(listeners); i++) {
		listeners[i].catalog = world.catalog;
		assert_ok(sfs_catalog_subscribe(
			world.catalog, (struct sfs_subscriber){ &listeners[i], NULL, note_change,
								note_keeping, note_closing }));
	}
	assert_ok(do_append(&world, "by-id/a/append/user", "fig"));
	assert_ok(do_save(&world, "by-id/a/meta.json", json("{'title':'Heard'}")));
	sfs_catalog_stop(world.catalog);
	assert_ok(do_save(&world, "by-id/a/meta.json", json("{'title':'Unheard'}")));
	assert_ok(do_append(&world, "by-id/b/append/user", "lime"));
	world_close(&world);
	for (size_t i = 0; i < SFS_COUNT(listeners); i++) {
		assert_string_equal(listeners[i].title, "Heard");
		assert_string_equal(listeners[i].heard.data, "kept a;kept b;closing with Unheard;");
		sfs_buf_release(&listeners[i].heard);
		free(listeners[i].title);
	}
}

struct counter {
	struct sfs_worker worker;
	unsigned runs;
	sem_t ran;
};

static void count_run(void *context)
{
	struct counter *counter = context;

	counter->worker.again_in = ++counter->runs == 1;
	sem_post(&counter->ran);
}

static void await_run(struct counter *counter)
{
	const struct timespec hung = sfs_ticks_ahead(120 * SFS_SECOND);

	assert_int_equal(sem_clockwait(&counter->ran, CLOCK_MONOTONIC, &hung), 0);
}

TEST(a_worker_runs_at_its_start_when_it_asks_to_and_after_a_change)
{
	static struct counter counter = { { count_run, &counter } };
	struct world world;

	sem_init(&counter.ran, 0, 0);
	world_open(&world, "store");
	assert_ok(sfs_catalog_subscribe(world.catalog,
					(struct sfs_subscriber){ .worker = &counter.worker }));
	await_run(&counter);
	await_run(&counter);
	assert_ok(do_mkdir(&world, "all/new"));
	await_run(&counter);
	world_close(&world);
	assert_false(counter.worker.running);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_ENTRY(
			each_subscriber_hears_changes_until_the_stop_and_the_rest_until_the_close),
		TEST_ENTRY(a_worker_runs_at_its_start_when_it_asks_to_and_after_a_change),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
