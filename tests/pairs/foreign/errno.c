#include <errno.h>
#include <math.h>

double root_or_zero(double x) {
    errno = 0;
    double result = sqrt(x);
    return errno ? 0 : result;
}

double logarithm_or_zero(double x) {
    errno = 0;
    double result = log(x);
    return errno ? 0 : result;
}
