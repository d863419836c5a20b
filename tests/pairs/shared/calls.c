struct tree { struct tree *left, *right; };

unsigned size(struct tree *it) { return it ? 1 + size(it->left) + size(it->right) : 0; }

unsigned visits;

void visit(unsigned *count) { *count += ++visits; }

void install(void (**slot)(unsigned *)) { *slot = visit; }

int ask(int (*oracle)(int *), const int *question) {
    int answer = *question;
    oracle(&answer);
    return answer;
}

unsigned depth(struct tree *it) {
    unsigned count = 0;
    for (; it; it = it->left) count++;
    return count;
}

int is_deep(struct tree *it) { return depth(it) > 1000; }
