struct cursor { unsigned line, column; };
struct state { unsigned bits, live, total; struct cursor at; long only_in_c; };

void put(struct state *s, unsigned bit) {
    s->bits = s->bits << 1 | (bit & 1);
    s->live++;
    s->total++;
}

void next_line(struct state *s) {
    s->at.line++;
    s->at.column = 0;
}
