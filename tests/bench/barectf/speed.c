/* Writes one packet with each event to the file `packet`. Then prints the least seconds for each of three events. */

#include <stdio.h>
#include <time.h>

#define BUFFER_BYTES 65536
#include "platform.h"

enum { EVENTS = 20000000, RUNS = 7 };

static const char *volatile text = "temperature";

static void send(const uint8_t *packet) { __asm__ volatile("" : : "r"(packet) : "memory"); }

static double seconds(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define TIME(call) \
	do { \
		double least = 1e9; \
		for (int run = 0; run < RUNS; run++) { \
			double begin = seconds(); \
			for (uint32_t index = 0; index < EVENTS; index++) \
				call; \
			double taken = seconds() - begin; \
			least = taken < least ? taken : least; \
		} \
		printf("%f\n", least); \
	} while (0)

int main(void)
{
	FILE *file = fopen("packet", "wb");

	start();
	trace_each_event(0x12345, 1.5f, text);
	close_packet(0);
	if (!file || fwrite(buffer, sizeof buffer, 1, file) != 1 || fclose(file))
		return 1;
	open_packet(0);

	TIME(barectf_trace_pair(&context, index, index ^ 0x55));
	TIME(barectf_trace_mixed(&context, index, text, (uint16_t)index, (float)index));
	TIME(barectf_trace_bits(&context, index & 7, index & 0xfff, index & 1, index & 0x1ffff));
	return 0;
}
