#!/bin/sh
# A test suite that knows nothing of coverage.
set -e
cd "$(dirname "$0")"

check() {
    got=$(echo "$1" | awk -f grades.awk | head -n 1)
    [ "$got" = "$2" ] || { echo "for '$1', expected '$2' and got '$got'"; exit 1; }
}

check "Ada 93" "Ada A"
check "Brian 71" "Brian B"
check "Cleo 58" "Cleo C"
check "# nobody" ""
echo "4 passed"
