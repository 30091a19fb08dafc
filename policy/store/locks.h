/*
 * Nodes never talk to each other, yet only a few of a wide job's may print, and only one may
 * signal it. They take seats in the job's folder of the store, first come first served.
 */
#ifndef MM_STORE_LOCKS_H
#define MM_STORE_LOCKS_H

#include "store/layout.h"

enum mm_seat {
	MM_SEAT_UNSURE, /* the store failed, or shows no other node: all may think that they won */
	MM_SEAT_WON,
	MM_SEAT_LOST,
};

/* own-files.c lists the topics, and deletes no other. */
enum mm_seat mm_seat_take(const struct mm_store *store, const struct mm_node_record *record,
			  const char *topic, unsigned seats);

/* For a new attempt of the job. */
void mm_seats_clear(const struct mm_store *store, const struct mm_node_record *record);

#endif
