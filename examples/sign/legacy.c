int sign(int x) {
    if (x > 0) return 1;
    if (x < 0) return -1;
    return 0;
}

int echo(int n) {
    return n;
}
