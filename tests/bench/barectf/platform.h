/* A barectf platform with a counter for a clock, which hands each packet to `send`. */

#include "barectf.h"

static void send(const uint8_t *packet);

static struct barectf_main_ctx context;
static uint8_t buffer[BUFFER_BYTES];
static uint64_t counter;

static uint64_t now(void *data) { return ++counter; }
static int is_full(void *data) { return 0; }
static void open_packet(void *data) { barectf_main_open_packet(&context); }

static void close_packet(void *data)
{
	barectf_main_close_packet(&context);
	send(buffer);
}

static void start(void)
{
	struct barectf_platform_callbacks callbacks = { now, is_full, open_packet, close_packet };
	barectf_init(&context, buffer, sizeof buffer, callbacks, 0);
	open_packet(0);
}

static void trace_each_event(uint32_t number, float real, const char *text)
{
	barectf_trace_alloc(&context, number, number, number);
	barectf_trace_bits(&context, number, number, number, number);
	barectf_trace_boot(&context, text);
	barectf_trace_idle(&context, number);
	barectf_trace_irq_entry(&context, number);
	barectf_trace_irq_exit(&context, number, number);
	barectf_trace_mixed(&context, number, text, number, real);
	barectf_trace_pair(&context, number, number);
	barectf_trace_task_switch(&context, number, number, number);
	barectf_trace_timer(&context, number, number);
}
