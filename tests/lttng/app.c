/* app THREADS EVENTS [PAUSE]: each thread traces the same seeded mix of events on every run, and prints how many
 * nanoseconds one took. With PAUSE, it sleeps that many seconds halfway, so that a header needs its extended form. */

#define _GNU_SOURCE
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "app.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MAX_THREADS = 64 };

static const char *const paths[] = { "/", "/login", "/api/orders/1042", "/static/styles/main.css" };
static const uint32_t sizes[] = { 512, 64, 4096, 1500, 9000, 20, 65536, 300 };
static uint64_t events;
static unsigned pause_seconds;

static double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void *work(void *argument)
{
	uint64_t thread = (uintptr_t)argument, state = thread + 1;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(thread % (uint64_t)sysconf(_SC_NPROCESSORS_ONLN), &cpus);
	pthread_setaffinity_np(pthread_self(), sizeof cpus, &cpus);

	double start = now();
	for (uint64_t id = thread * events; id < (thread + 1) * events; id++) {
		state = state * 6364136223846793005u + 1442695040888963407u;
		uint32_t random = (uint32_t)(state >> 32);
		if (pause_seconds && id % events == events / 2)
			sleep(pause_seconds);
		switch (random % 3) {
		case 0:
			lttng_ust_tracepoint(app, request, id, paths[random >> 8 & 3], random >> 10 & 7 ? 200 : 500,
					     (random >> 20) / 8.0);
			break;
		case 1:
			lttng_ust_tracepoint(app, tick, id, (int32_t)(random >> 24) - 100);
			break;
		default:
			lttng_ust_tracepoint(app, batch, id, sizes, random >> 8 & 7);
		}
	}
	printf("%.1f\n", (now() - start) / (double)events);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS];
	uintptr_t count = argc > 2 ? strtoul(argv[1], NULL, 10) : 0;

	if (count == 0 || count > MAX_THREADS) {
		fputs("usage: app THREADS EVENTS [PAUSE]\n", stderr);
		return 2;
	}
	events = strtoull(argv[2], NULL, 10);
	pause_seconds = argc > 3 ? (unsigned)atoi(argv[3]) : 0;
#ifdef REVISED
	lttng_ust_tracepoint(app, start);
#endif
	for (uintptr_t thread = 0; thread < count; thread++)
		if (pthread_create(&threads[thread], NULL, work, (void *)thread))
			return 1;
	for (uintptr_t thread = 0; thread < count; thread++)
		pthread_join(threads[thread], NULL);
	return 0;
}
