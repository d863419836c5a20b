double scale(double x, double gain, double bias) { return x * gain + bias; }
double lower(double x, double gain, double top) { return top - x * gain; }
double sum(double a, double b) { return a + b; }

double in_steps(double x, double gain, double bias) {
    double product = x * gain;
    return product + bias;
}
