# Waits beside `everypath cover run`. If that is killed, it sends each launcher on to the real awk.
#
# It runs in their folder. Its input ends with that process, and its output is open for reading on
# the FIFO of requests, so that no launcher blocks there or dies of SIGPIPE.
exec 3<&1 >/dev/null 2>&1
read -r _
"$1" inbox inbox.closed
while read -r _; do :; done <&3
for waiting in *.wait waking; do
	[ -p "$waiting" ] && echo no 1<>"$waiting"
done
