# Reads lines of "NAME SCORE", and prints each grade and the average.

function grade(score) {
    if (score >= 90) return "A"
    if (score >= 70) return "B"
    return score >= 50 ? "C" : "F"
}

function complain(message) {
    print FILENAME ":" FNR ": " message > "/dev/stderr"
    status = 1
}

/^#/ { next }

NF != 2 || $2 !~ /^[0-9]+$/ {
    complain("expected a name and a score")
    next
}

{
    print $1, grade($2)
    total += $2
    count++
}

END {
    if (count > 0) printf "average %.1f\n", total / count
    exit status
}
