# Scalar arithmetic, with a branch in every step.
BEGIN {
    for (start = 1; start <= N / 3; start++) {
        steps = 0
        for (n = start; n != 1; steps++) {
            if (n % 2) n = 3 * n + 1
            else n /= 2
        }
        if (steps > most) most = steps
    }
    print most
}
