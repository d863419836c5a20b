/* The program's own functions, with names from the C library or like them. */

int ffs(int bits);
int tower_height(int floors);
int mtx_rank(int size);

int lowest_channel(int mask) { return ffs(mask); }

static int tolower(int c) { return c | 32; }
static int helper(int c) { return c + 1; }

int fold_letter(int c) { return tolower(c); }
int next_letter(int c) { return helper(c & 127); }
int taller(int floors) { return tower_height(mtx_rank(floors)); }

double floor(double x);
double whole_part(double x) { return floor(x); }
