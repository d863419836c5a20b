unsigned flip(unsigned x) { return x ^ 1; }
