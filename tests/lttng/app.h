/* The tracepoints of the program that the tests, the benchmark and the examples record. */

#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER app
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "app.h"

#if !defined(APP_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define APP_H

#include <lttng/tracepoint.h>
#include <stdint.h>

/* A later version of the program. Its events have other ids, and its payloads other layouts. */
#ifdef REVISED
LTTNG_UST_TRACEPOINT_EVENT(app, start, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
#define ADDED_FIELD lttng_ust_field_integer(uint8_t, revision, 2)
#else
#define ADDED_FIELD
#endif

LTTNG_UST_TRACEPOINT_EVENT(app, request,
	LTTNG_UST_TP_ARGS(uint64_t, id, const char *, path, uint16_t, status, double, ms),
	LTTNG_UST_TP_FIELDS(
		ADDED_FIELD
		lttng_ust_field_integer(uint64_t, id, id)
		lttng_ust_field_string(path, path)
		lttng_ust_field_integer(uint16_t, status, status)
		lttng_ust_field_float(double, ms, ms)))

LTTNG_UST_TRACEPOINT_EVENT(app, tick,
	LTTNG_UST_TP_ARGS(uint64_t, id, int32_t, load),
	LTTNG_UST_TP_FIELDS(
		lttng_ust_field_integer(uint64_t, id, id)
		ADDED_FIELD
		lttng_ust_field_integer(int32_t, load, load)))

LTTNG_UST_TRACEPOINT_EVENT(app, batch,
	LTTNG_UST_TP_ARGS(uint64_t, id, const uint32_t *, sizes, uint32_t, count),
	LTTNG_UST_TP_FIELDS(
		ADDED_FIELD
		lttng_ust_field_integer(uint64_t, id, id)
		lttng_ust_field_sequence(uint32_t, sizes, sizes, uint32_t, count)))

#endif

#include <lttng/tracepoint-event.h>
