unsigned board_offset(void) { return 16; }
