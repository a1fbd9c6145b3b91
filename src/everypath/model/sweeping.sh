# Waits for its input to close, which happens only if everypath is killed. Then it ends the process
# groups that are noted in the scratch folder $1, in files called $2, and removes the folder.

read -r _
for note in "$1"/*/*/"$2"; do
    read -r group < "$note" && [ "$group" -gt 1 ] && kill -s KILL -- "-$group"
done
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; } # a dying process may have written to it
