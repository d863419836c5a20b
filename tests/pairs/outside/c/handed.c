#include <stdint.h>
#include <stdlib.h>

void run_hooks(void);
void report(uint32_t value);

static uint32_t phase;
static void report_phase(void) { report(phase); }
void report_at_exit(void) { atexit(report_phase); }
void in_phase(void) { phase = 1; run_hooks(); phase = 0; }

static char setting[4];
void publish_setting(void) { putenv(setting); }
void with_setting(void) { setting[0] = 1; run_hooks(); setting[0] = 0; }

static char line[4];
char *after_number(void) { char *end; strtol(line, &end, 10); return end; }
int first_of_line(void) { line[0] = 0; run_hooks(); return line[0]; }
