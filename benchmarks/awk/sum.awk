# One addition in a loop: the least work that a block can hold.
BEGIN {
    for (i = 0; i < 100 * N; i++) total += i
    print total
}
