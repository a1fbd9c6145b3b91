# Forms of AWK that a probe could break. What it prints must not change.
function fill(list, n,    i) { for (i = 1; i <= n; i++) list[i] = i * i }
function relay(list) { fill(list, 3) }
function size(list,    key, n) { for (key in list) n++; return n }
function field() { return $2 }
function nothing() { return }
function sign(n) { if (n < 0) return -1; else if (n > 0) return 1; else return 0 }
BEGIN { ORS = "|\n"; OFS = "-"; relay(squares); print size(squares), nothing() "" }
NR == 1, /b/ { print "range", (field() < 10) }
$1 == "d" && $2 > 1 || NF > 5 { $2 += 1; seen[$1, $2]++; sub(/d/, "e", $1); print; next }
{ total += $2 > 5 ? $2 : -$2 }
END {
	if (("d", 3) in seen) print "seen"; else print "unseen"
	do k++; while (k < 3)
	while (k--) if (k % 2) continue; else printf "%d ", k
	for (;;) { break }
	sub(/a/, "b") + split("x y", words)
	match("abc", /b/); x = y = RSTART
	print sign(total), x, y, RLENGTH
	exit 0
}
/c/
