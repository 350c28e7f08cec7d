/* Traces each event, with values that the compiler cannot know. Only its size matters. */

#define BUFFER_BYTES 512
#include "platform.h"

static volatile uint32_t number;
static volatile float real;
static const char *volatile text;
static const uint8_t *volatile sent;

static void send(const uint8_t *packet) { sent = packet; }

void _start(void)
{
	start();
	for (;;)
		trace_each_event(number, real, text);
}
