/* A plugin whose inner function has the name that WORK stands for. */
__attribute__((noipa)) static void WORK(void) {}

void run(void) { WORK(); }
