# Little but conditions, each of which gets branch counters.
BEGIN {
    for (i = 0; i < 20 * N; i++) {
        if (i % 3 == 0 && i % 5 == 0 || i == 7) both++
        odd += i % 2 ? 1 : 0
    }
    print both, odd
}
