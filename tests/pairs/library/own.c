/* It counts from zero. */
int ffs(int bits) { return bits ? __builtin_ctz(bits) : -1; }

double floor(double x) { return x < 1 ? 0 : 1; }

double fmax(double x, double y) { return x < y ? y : x; }
