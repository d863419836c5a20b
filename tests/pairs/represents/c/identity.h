typedef struct { int low, high; } range;
typedef struct { int low, high; } bounds;
typedef struct dial { int low, high; } *dial_t;
