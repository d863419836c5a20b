unsigned twice(unsigned n) { return n * 2; }
unsigned seen;
void see(unsigned n) { seen |= n; }
