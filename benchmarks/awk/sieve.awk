# Nested loops with tiny bodies, where a counter costs the most.
BEGIN {
    for (round = 0; round < N / 1000; round++) {
        for (i = 2; i <= 10000; i++) composite[i] = 0
        for (i = 2; i <= 10000; i++) {
            if (composite[i]) continue
            primes++
            for (j = i * i; j <= 10000; j += i) composite[j] = 1
        }
    }
    print primes
}
