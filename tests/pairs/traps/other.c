/* It has the name of a static in legacy.c. */
static int level;
void set_other_level(int value) { level = value; }
int other_level(void) { return level; }
