# Waits for its input to close, which happens only if everypath is killed. Then it ends the process
# groups that are noted in the scratch folder $1, in files called $2, and removes the folder.

read -r _
for note in "$1"/*/*/"$2"; do
    read -r group < "$note" && [ "$group" -gt 1 ] && kill -s KILL -- "-$group"
done
# A test that had only just started is in no note, but still prints to the file "output" beside one.
# Twice, as a process that forks the tests may start another during the first round.
for _ in 1 2; do
    for note in "$1"/*/*/"$2"; do
        for process in /proc/[0-9]*; do
            [ "$process/fd/1" -ef "${note%/*}/output" ] &&
                kill -s KILL -- "-${process#/proc/}" "${process#/proc/}"
        done
    done
done
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; } # a dying process may have written to it
