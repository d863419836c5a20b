/* The program's own functions, with names of the C library. NAME_wrong differs at or after the call. */
struct node { int id; };

void err(const char *message);
_Noreturn void errx(int status, const char *format, ...);
int log(const char *format, ...), round(int number), connect(void *graph, struct node *to, int weight);
void div(int left, int right);

#define BOTH(name, body)                       \
    int name(int x) { const int V = 0; body }  \
    int name##_wrong(int x) { const int V = 1; body }

BOTH(complains, if (x) err("bad"); return x ? V : 0;)
BOTH(gives_up, if (x) errx(1, "bad"); return x ? V : 0;)
BOTH(logs, if (V) log("bad"); return x;)
BOTH(rounds, if (V) round(x); return x;)
BOTH(divides, if (V) div(4, 2); return x;)
BOTH(connects, struct node to = {0}; if (x) connect(0, &to, 100); return x ? V : 0;)
