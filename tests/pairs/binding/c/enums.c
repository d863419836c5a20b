#include <stdint.h>

enum access { READ = 1, WRITE = 2, APPEND = 4 };

int may_write(enum access mode) { return (mode & WRITE) != 0; }
/* Only its neighbour shows that it may be passed a sum. */
int is_write(enum access mode) { return mode == WRITE; }

struct file { uint32_t size; enum access mode : 3; };

int is_open_to_write(const struct file *f) { return f->mode == WRITE; }

typedef enum { BOLD = 1, ITALIC = 2, UNDERLINED = 4 } style;

int covers(style have, style want) { return (have & want) == want; }

typedef enum { ON_TOP = 1, ON_LEFT = 2, ON_RIGHT = 4 } edge;

static int has(unsigned set, unsigned bit) { return (set & bit) != 0; }
int is_left(edge e) { return has(e, ON_LEFT); }

/* Powers of two, and no flags. */
enum width { BYTE = 1, HALF = 2, WORD = 4 };

uint32_t bits(enum width w) { return w == BYTE ? 8 : w << 3; }
uint32_t logarithm(enum width w) { return (w & 7) >> 1; }

enum kind { DATA, ACK, RESET };

uint32_t header(enum kind k, uint8_t n) { return n << 2 | k; }
int is_control(enum kind k) { return k != DATA; }

struct packet { enum kind kind; };

int is_control_packet(const struct packet *p) { return p->kind != DATA; }

enum unit { UNIT_SECOND, UNIT_MINUTE, UNIT_HOUR };

uint32_t seconds(enum unit u) { return u == UNIT_SECOND ? 1 : u == UNIT_MINUTE ? 60 : 3600; }
