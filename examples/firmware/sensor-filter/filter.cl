constant float TAPS[] = {0.02f, 0.06f, 0.12f, 0.19f, 0.22f, 0.19f, 0.12f, 0.06f, 0.02f};

// Turns a 12-bit converter's samples into volts: a median of three against spikes, then a low pass.
// `samples` has 10 more elements than `volts`.
kernel void filter(global const short *samples, global float *volts, float volts_per_step) {
    global const short *window = samples + get_global_id(0);
    float sum = 0;
    for (int tap = 0; tap < 9; tap++) {
        int a = window[tap], b = window[tap + 1], c = window[tap + 2];
        sum += TAPS[tap] * clamp(c, min(a, b), max(a, b));
    }
    volts[get_global_id(0)] = sum * volts_per_step;
}
