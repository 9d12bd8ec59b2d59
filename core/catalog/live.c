#include "core/catalog/private.h"

/* The list only grows, at its head, so walking it needs no lock. */
struct sfs_subscription {
	struct sfs_subscriber subscriber;
	struct sfs_subscription *next;
};

int sfs_catalog_subscribe(struct sfs_catalog *catalog, struct sfs_subscriber subscriber)
{
	struct sfs_subscription *head = sfs_alloc(sizeof(*head));

	*head = (struct sfs_subscription){ subscriber, catalog->subscriptions };
	catalog->subscriptions = head;
	return subscriber.worker ? sfs_worker_start(subscriber.worker) : 0;
}

static void tell_changed(struct sfs_card *card)
{
	for (const struct sfs_subscription *at = card->catalog->subscriptions; at; at = at->next) {
		if (at->subscriber.changed)
			at->subscriber.changed(at->subscriber.context, card);
		else if (at->subscriber.worker)
			sfs_worker_wake(at->subscriber.worker);
	}
}

void sfs_tell_kept_by_write(struct sfs_card *card)
{
	for (const struct sfs_subscription *at = card->catalog->subscriptions; at; at = at->next)
		if (at->subscriber.kept_by_write)
			at->subscriber.kept_by_write(at->subscriber.context, card);
}

void sfs_card_touch(struct sfs_card *card)
{
	struct sfs_catalog *catalog = card->catalog;

	catalog->generation++;
	if (catalog->subscriptions && !catalog->has_stopped && !card->is_untold) {
		card->is_untold = true;
		SFS_PUSH(&catalog->untold, card);
	}
}

void sfs_catalog_unlock(struct sfs_catalog *catalog)
{
	const struct sfs_cards cards = catalog->untold;

	SFS_EACH (card, &cards)
		(*card)->is_untold = false;
	catalog->untold = (struct sfs_cards){ 0 };
	pthread_mutex_unlock(&catalog->lock);
	SFS_EACH (card, &cards)
		tell_changed(*card);
	free(cards.items);
}

void sfs_catalog_stop(struct sfs_catalog *catalog)
{
	if (atomic_exchange(&catalog->has_stopped, true))
		return;
	sfs_watch_stop(catalog->watch);
	for (const struct sfs_subscription *at = catalog->subscriptions; at; at = at->next)
		if (at->subscriber.worker)
			sfs_worker_stop(at->subscriber.worker);
}

void sfs_end_subscriptions(struct sfs_catalog *catalog)
{
	for (struct sfs_subscription *head; (head = catalog->subscriptions); free(head)) {
		catalog->subscriptions = head->next;
		if (head->subscriber.closing)
			head->subscriber.closing(head->subscriber.context);
	}
}
