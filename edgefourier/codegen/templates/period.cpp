#ifndef {{ NAME }}_RATE
#error "The log did not give its sampling rate, and at any other the model is wrong. Export again with --rate HZ."
#endif
static_assert(1e6 / {{ NAME }}_RATE < 2e9, "micros() cannot time so slow a rate");
static const unsigned long EXAMPLE_PERIOD = (unsigned long)(1e6 / {{ NAME }}_RATE + 0.5); // microseconds, as in the log
