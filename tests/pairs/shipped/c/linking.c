#include <stdbool.h>

void notify(void);

static int closed;
void set_closed(void) { int *p = &closed; *p = 1; }
int poll_closed(void) { closed = 0; notify(); return closed; }

static int returned;
int *address(void) { return &returned; }
int poll_returned(void) { returned = 0; notify(); return returned; }

static int stored;
void store(int **to) { *to = &stored; }
int poll_stored(void) { stored = 0; notify(); return stored; }

static int listed;
int *list[] = {&listed};
int poll_listed(void) { listed = 0; notify(); return listed; }

static int passed;
void pass(void (*to)(int *)) { to(&passed); }
int poll_passed(void) { passed = 0; notify(); return passed; }

static int called_back;
void subscribe(void (*)(void));
static void set(void) { called_back = 1; }
static void callback(void) { set(); }
void start(void) { subscribe(callback); }
int poll_called_back(void) { called_back = 0; notify(); return called_back; }

struct big { long a, b, c; };
enum kind { A, B };
void report(const char *, ...);
void take(long);
void by_value(struct big);
int status(void);
bool flag(void);
enum kind kind(void);
_Thread_local unsigned own;

void reports(double x) { report("%f", x); }
void takes(long x) { take(x); }
void passes(long x) { by_value((struct big){x, x, x}); }
int odd(void) { return status() & 1; }
int flagged(void) { return flag(); }
int sort(void) { return kind(); }
unsigned count(void) { return own++; }
