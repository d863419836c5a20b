__attribute__((target("fma"))) float fast(float x, float gain, float bias) { return x * gain + bias; }
float plain(float x, float gain, float bias) { return x * gain + bias; }

static float shared(float x, float gain, float bias) { return x * gain + bias; }
__attribute__((target("fma"))) float inlines(float x, float gain, float bias) { return shared(x, gain, bias); }
