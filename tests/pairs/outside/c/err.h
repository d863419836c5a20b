/* The program's own, which returns. */
void err(int level, const char *text);
